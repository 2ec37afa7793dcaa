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


def matched_by_position(sheet: Sheet, needed: list[str], earlier: Sequence[str]) -> Sheet:
    """The sheet under names by which all the `needed` columns of an earlier table can be found."""
    names = unique_names(sheet.header)
    layouts = [list(earlier), needed]
    same_width = next((layout for layout in layouts if len(layout) == len(names)), None)
    has_header = any(sheet.header)
    if not has_header and same_width:
        return replace(sheet, header=same_width)
    known = Names(names)
    if not (absent := [name for name in needed if not known.find(name)]):
        if has_header or not earlier:
            return replace(sheet, header=_spelled_as(needed, names, known))
    elif same_width and list(earlier) == unique_names([""] * len(earlier)) and earlier:
        return replace(sheet, header=same_width)
    if has_header:
        raise KmexpError(f"It lacks {named(absent)}, which the fit used. It has {named(names)}.")
    widths = " or ".join(dict.fromkeys(f"{len(layout):,}" for layout in layouts if layout))
    raise KmexpError(
        f"It has {counted(len(names), 'column')} and no header, and the fit needs {widths}. "
        f"Give it {named(needed)}."
    )


def _spelled_as(needed: list[str], names: list[str], known: Names) -> list[str]:
    spellings = {known.position(name): name for name in needed}
    return [spellings.get(at, name) for at, name in enumerate(names)]
