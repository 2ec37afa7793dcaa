"""What a part of the report is made of. The terminal, Markdown and HTML show the same blocks.

All strings are plain text: each renderer escapes them, so no part needs to.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from kmexp.errors import KmexpError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NotApplicable(KmexpError):
    """A part does not apply to this study. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Table:
    caption: str
    frame: pd.DataFrame
    folded: str = ""  # for detail that a reader may skip, the heading to fold it under


@dataclass(frozen=True)
class Picture:
    name: str  # of the file, so never a user's text
    caption: str
    draw: Callable[[], "Figure"]


Block = str | Table | Picture


@dataclass
class Section:
    findings: list[str] = field(default_factory=list)  # these open the report
    blocks: list[Block] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)  # CSVs, by path in the folder
