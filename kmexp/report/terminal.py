"""Blocks as text for a terminal. Every table that a command prints is laid out here."""

import sys
import textwrap
import unicodedata
from collections.abc import Iterable

from kmexp.report.blocks import Block, Bullets, Picture, ReportTable
from kmexp.report.text import one_line, text_columns

WIDTH = 100
_SPELLINGS = {
    **{"η": "eta", "ρ": "rho", "χ": "chi", "ε": "epsilon", "α": "alpha", "²": "^2", "×": "x"},
    **{"−": "-", "–": "-", "≥": ">=", "≤": "<=", "≈": "~", "±": "+/-", "…": "..."},
    **{"“": '"', "”": '"', "’": "'"},
}


def terminal(blocks: Iterable[Block]) -> str:
    """Lay out sentences, lists and tables. Pictures are skipped: commands list their files."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, ReportTable):
            paragraphs.append(_table(block))
        elif isinstance(block, Bullets):
            paragraphs.append("\n".join(_wrapped(item, later="  ") for item in block.items))
        elif not isinstance(block, Picture):
            paragraphs.append(_wrapped(block))
    return "\n\n".join(filter(None, paragraphs))


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        _spelled(one_line(text)),
        WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _table(table: ReportTable) -> str:
    columns = text_columns(table)
    cells = [[_spelled(cell) for cell in (column.name, *column.values)] for column in columns]
    if sum(max(map(_width, column)) for column in cells) > 1.5 * WIDTH:
        lines = _records(cells)
    else:
        padded = [_padded(own, column.numeric) for own, column in zip(cells, columns, strict=True)]
        lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([_wrapped(table.caption), *lines] if table.caption else lines)


def _records(cells: list[list[str]]) -> list[str]:
    """A paragraph for each row, which reads better than very wide columns."""
    (_, *names), *rows = zip(*cells, strict=True)
    lines = []
    for first, *others in rows:
        lines += ["", _wrapped(first)]
        lines += [_wrapped(f"{n}: {c}", "  ", "    ") for n, c in zip(names, others, strict=True)]
    return lines


def _padded(cells: list[str], right: bool) -> list[str]:
    width = max(map(_width, cells))
    gaps = [" " * (width - _width(cell)) for cell in cells]
    return [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _width(text: str) -> int:
    """The columns that the text fills: two for an East Asian character, and none for an accent."""
    spacing = (character for character in text if unicodedata.category(character) != "Mn")
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)


def _spelled(text: str) -> str:
    """Spell out the symbols that standard output cannot encode, as when Windows redirects it."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return "".join(
        _SPELLINGS[c] if c in _SPELLINGS and not c.encode(encoding, "ignore") else c for c in text
    )
