"""What a report is made of. The terminal, Markdown and HTML all show these same blocks.

Every string is plain text. Each renderer escapes it, so no part of a report needs to.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from kmexp.errors import KmexpError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class NotApplicable(KmexpError):
    """A part does not apply to this study. The message is the reason, which the report gives."""


class Column(NamedTuple):
    """A column of a table. Only the HTML page shows its `tints`."""

    name: str
    values: Sequence[Any]  # None and NaN are missing values
    digits: int = 4  # the fewest significant digits to show
    numeric: bool = False  # whether to align text as numbers are, as suits "12%"
    tints: Sequence[float] = ()  # each cell's shade, from -1 (purple) through 0 to 1 (green)


Columns: TypeAlias = "Sequence[Column] | pd.DataFrame"


def as_columns(content: Columns) -> Sequence[Column]:
    """The columns of a table, which a part may also give as a DataFrame."""
    if isinstance(content, Sequence):
        return content
    cells = content.astype(object).where(content.notna(), None)
    return [
        Column(str(name), values.tolist(), numeric=dtype.kind in "iuf")
        for (name, values), dtype in zip(cells.items(), content.dtypes, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class ReportTable:
    """A table to be shown. If a reader may skip it, `folded` is the heading to fold it under."""

    caption: str
    content: Columns
    folded: str = ""


@dataclass(frozen=True)
class Bullets:
    """A list of sentences. On the HTML page, `colors` gives each one's bullet a colour."""

    items: Sequence[str]
    colors: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    """A figure, drawn only when it is wanted. Its name becomes a file's, so is never a user's."""

    name: str
    caption: str
    draw: Callable[[], "Figure"]


Block = str | Bullets | ReportTable | Picture


@dataclass
class Section:
    """One part of a report: sentences that open the report, blocks, and CSV files by path."""

    findings: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    files: dict[str, Columns] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """A whole report: its title, the blocks that open it, and its sections by heading."""

    title: str
    opening: list[Block]
    sections: dict[str, Section]

    @property
    def findings(self) -> list[str]:
        return [finding for section in self.sections.values() for finding in section.findings]

    @property
    def pictures(self) -> list[Picture]:
        blocks = [block for section in self.sections.values() for block in section.blocks]
        return [block for block in (*self.opening, *blocks) if isinstance(block, Picture)]
