"""From a table's columns to the points that are clustered, in a form that can be stored."""

from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kmexp.data.scaling import Floats, Scaling, scaling_for
from kmexp.errors import KmexpError
from kmexp.wording import counted, listing, option

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table

MOST_CATEGORIES = 200


class Preparation(Struct, frozen=True, kw_only=True):
    """Which columns are clustered, and how they are scaled.

    The features are the numeric `columns`, followed by one of 0s and 1s for each category of a
    text column. `offsets`, `spreads` and `knees` have a value for each feature, as in `Scaling`,
    or are empty where there is nothing to do.
    """

    columns: tuple[str, ...]
    categories: dict[str, tuple[str, ...]] = {}
    flags: tuple[str, ...] = ()  # columns of two values, which are standardised as if half had each
    scale: str = "none"
    offsets: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()
    knees: tuple[float, ...] = ()

    @classmethod
    def unscaled(cls, table: "Table") -> "Preparation":
        """The preparation that takes the table's features as they are."""
        categories = {name: tuple(sorted(own.levels)) for name, own in table.categories.items()}
        for name, levels in categories.items():
            if len(levels) > MOST_CATEGORIES:
                raise KmexpError(
                    f"Column {name!r} holds {len(levels):,} different texts, and at most "
                    f"{MOST_CATEGORIES} can be categories. Leave it out of {option('columns')}."
                )
        return cls(columns=table.features, categories=categories)

    @property
    def features(self) -> tuple[str, ...]:
        """The name of each feature. Those of categories read `column=category`."""
        levels = (f"{name}={level}" for name, own in self.categories.items() for level in own)
        return *self.columns, *levels

    @property
    def logged(self) -> tuple[str, ...]:
        """The columns whose logarithm is taken."""
        return tuple(name for name, knee in zip(self.columns, self.knees, strict=False) if knee)

    @property
    def scaling(self) -> Scaling:
        width = len(self.features)
        offsets, spreads = self.offsets or np.zeros(width), self.spreads or np.ones(width)
        knees = np.array(self.knees) if self.knees else None
        return Scaling(np.array(offsets), np.array(spreads), knees)

    def scaled_for(self, values: Floats, scale: str, knees: Floats | None = None) -> "Preparation":
        """This preparation with the scaling of that name, fitted to finite, encoded `values`.

        A difference in category counts as much as the typical difference in a numeric column.
        """
        if scale == "none" and not self.categories:
            return Preparation(columns=self.columns)
        numbers, indicators = values[:, : len(self.columns)], len(self.features) - len(self.columns)
        scaling = scaling_for(numbers, scale, knees)
        if self.flags and scale in ("standard", "log"):
            places = [self.columns.index(name) for name in self.flags]
            halves = np.ptp(numbers[:, places], axis=0) / 2
            scaling.spread[places] = np.where(halves > 0, halves, 1)
        weight = 1.0
        if indicators and self.columns:
            weight = float(np.sqrt(scaling.apply(numbers).var(axis=0).mean())) or 1.0
        return replace(
            self,
            scale=scale,
            offsets=(*scaling.offset.tolist(), *[0.0] * indicators),
            spreads=(*scaling.spread.tolist(), *[1 / weight] * indicators),
            knees=() if scaling.knees is None else (*scaling.knees.tolist(), *[0.0] * indicators),
        )

    def refitted(self, values: Floats) -> "Preparation":
        """The same kind of scaling, with the same logarithms, fitted to other encoded `values`."""
        knees = np.array(self.knees[: len(self.columns)]) if self.knees else None
        return self.scaled_for(values, self.scale, knees)

    def encode(self, table: "Table") -> NDArray[Any]:
        """The table's features in its own units and precision, of shape (rows, features).

        Columns are matched by name. A blank is NaN, and so is a category that is not known.
        """
        values = table.values
        if table.features != self.columns:
            place = {name: at for at, name in enumerate(table.features)}
            if lacking := [repr(name) for name in self.columns if name not in place]:
                raise KmexpError(f"The fit needs numbers in {listing(lacking, 10)}. Add them.")
            values = values.take([place[name] for name in self.columns], axis=1)
        parts = [values]
        for name, known in self.categories.items():
            codes, levels = table.text(name)
            by_code = np.full((len(levels) + 1, len(known)), np.nan)  # the last row is for blanks
            for code, level in enumerate(levels):
                if level in known:
                    by_code[code] = [level == other for other in known]
            parts.append(by_code[codes])
        return np.hstack(parts) if self.categories else values

    def apply(self, values: Floats) -> Floats:
        """Encoded `values` as they are clustered."""
        return self.scaling.apply(values) if self.spreads else values

    def undo(self, centers: Floats) -> Floats:
        """Clustered points or centers in the table's units."""
        return self.scaling.undo(centers)

    def unseen(self, table: "Table") -> list[str]:
        """A note for each text column that holds categories which the fit never saw."""
        notes = []
        for name, known in self.categories.items():
            codes, levels = table.text(name)
            if new := [code for code, level in enumerate(levels) if level not in known]:
                rows = np.flatnonzero(np.isin(codes, new))
                notes.append(
                    f"The fit never saw {listing((repr(levels[code]) for code in new), 5)} in "
                    f"{name!r}, so that is a blank in {counted(len(rows), 'row')} "
                    f"({table.places(rows)})."
                )
        return notes
