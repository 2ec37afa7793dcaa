"""Finding columns by the names that users give."""

from collections.abc import Sequence
from dataclasses import replace

from kmexp.data.tables.sheet import Matrix, Sheet, named, unique_names
from kmexp.errors import KmexpError, unknown_name
from kmexp.wording import counted


class Names:
    """A table's columns. Letter case matters only where two of them differ in nothing else."""

    def __init__(self, names: list[str], matrices: Sequence[Matrix] = ()) -> None:
        self._names = names
        self._exact = {name: [at] for at, name in enumerate(names)}
        self._exact |= {own.name: list(own.positions) for own in matrices if own.name}

    def find(self, name: str) -> list[int]:
        """The position of a column, those of a column of lists, or none."""
        tidy = " ".join(name.split())
        if tidy in self._exact:
            return self._exact[tidy]
        alike = [own for other, own in self._exact.items() if other.casefold() == tidy.casefold()]
        return alike[0] if len(alike) == 1 else []

    def positions(self, names: Sequence[str]) -> list[int]:
        """The positions of these columns, each once. An unknown name is an error."""
        found = [self.find(name) for name in names]
        if [] in found:
            raise unknown_name("column", names[found.index([])], self._names)
        return list(dict.fromkeys(at for own in found for at in own))

    def position(self, name: str) -> int:
        return self.positions([name])[0]


def renamed_like(sheet: Sheet, needed: list[str], earlier: Sequence[str]) -> Sheet:
    """The sheet with the `needed` columns under the names that an earlier table has for them.

    `earlier` has all the names of that table, if they are known.
    """
    names = unique_names(sheet.header)
    known = Names(names)
    absent = [name for name in needed if not known.find(name)]
    has_header = any(sheet.header)
    had_header = not earlier or list(earlier) != unique_names([""] * len(earlier))
    positions = [at for at in range(len(names)) if at not in sheet.indexes]
    layout = next((own for own in (earlier, needed) if len(own) == len(positions)), None)
    if layout and (not has_header or (not had_header and (absent or sheet.indexes))):
        renamed = dict(zip(positions, layout, strict=True))
    elif not absent and (has_header or not earlier):
        renamed = {known.position(name): name for name in needed}
    elif has_header:
        raise KmexpError(f"It lacks {named(absent)}, which the fit used. It has {named(names)}.")
    else:
        widths = " or ".join(dict.fromkeys(f"{len(own):,}" for own in (earlier, needed) if own))
        raise KmexpError(
            f"It has {counted(len(names), 'column')} and no header, and the fit needs {widths}. "
            f"Give it {named(needed)}."
        )
    return replace(sheet, header=[renamed.get(at, name) for at, name in enumerate(sheet.header)])
