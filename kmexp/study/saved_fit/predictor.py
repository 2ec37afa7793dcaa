"""model.json: all that a fit keeps in order to read new rows and give them their clusters."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kmexp.data.tables.table import Code, Table, read_like
from kmexp.selection.model import Assignment, Model

MODEL = "model.json"

_BLANKS = {"i": -1, "f": np.nan, "b": False}  # by the kind of array


class Predictor(Struct, frozen=True, kw_only=True):
    """A model, and how the table that it was fitted to was read."""

    model: Model
    names: tuple[str, ...] = ()  # every column of that table; format 1 did not record them
    missing_codes: dict[str, list[Code]] = {}
    decimal: str | None = None

    @classmethod
    def of(cls, table: Table, model: Model) -> "Predictor":
        """The predictor of a model that was fitted to this table."""
        return cls(
            model=model,
            names=table.layout,
            missing_codes=table.missing_codes,
            decimal=table.decimal,
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return *self.model.preparation.columns, *self.model.preparation.categories

    def read(self, source: object, decimal: str | None = None) -> Table:
        """Read new rows as the fitted table was read. `decimal` overrides its decimal mark."""
        preparation = self.model.preparation
        return read_like(
            source,
            preparation.columns,
            list(preparation.categories),
            missing=self.missing_codes,
            names=self.names,
            decimal=decimal,
            usual_decimal=self.decimal,
        )


def read_model(folder: Path) -> Predictor:
    """The content of a folder's model.json."""
    return msgspec.json.decode((folder / MODEL).read_bytes(), type=Predictor)


def fitted_columns(assignment: Assignment) -> dict[str, NDArray[Any]]:
    """The columns that labels.csv adds to the user's rows."""
    return {"cluster": assignment.labels, "distance_to_center": assignment.distances}


def predicted_columns(assignment: Assignment) -> dict[str, NDArray[Any]]:
    """The columns that are added to new rows."""
    return {**fitted_columns(assignment), "far_from_clusters": assignment.far}


def for_each_row(used: NDArray[np.bool_], values: NDArray[Any]) -> NDArray[Any]:
    """Spread the values of the `used` rows over all rows. The others get −1, NaN or False."""
    spread_out = np.full(len(used), _BLANKS[values.dtype.kind], values.dtype)
    spread_out[used] = values
    return spread_out
