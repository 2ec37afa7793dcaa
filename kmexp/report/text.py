"""Blocks as plain text and as Markdown."""

import re
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd

from kmexp.report.blocks import Block, Picture, Table
from kmexp.wording import printable

_WIDTH = 100
# "_" inside a word is plain. ":", "." and "@" would make links of names such as "www.a.org".
_MARKUP = re.compile(r"[\\`*\[\]>|$&~#@]|<(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+]|(?<=\d)[.)])(?!\d)")


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def cells(frame: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The rows as text, the header first, and whether each column holds numbers."""
    columns = [[one_line(str(name)), *_column(values)] for name, values in frame.items()]
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    return [list(row) for row in zip(*columns, strict=True)], numeric


def _column(values: pd.Series) -> list[str]:
    if not pd.api.types.is_numeric_dtype(values):
        return ["" if pd.isna(value) else one_line(str(value)) for value in values]
    # Values far from zero need more digits to be told apart, unless only rounding parts them.
    spread = values.max() - values.min()
    extra = int(np.log10(max(values.abs().max() / spread, 1))) if 0 < spread < np.inf else 0
    return [number(value, min(4 + extra, 12) if extra < 12 else 4) for value in values]


def number(value: float, digits: int = 4) -> str:
    """At least `digits` significant digits, with no exponent where a reader would expect none."""
    if pd.isna(value):
        return "–"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:z,.{digits}g}"


def percent(share: float) -> str:
    """Whole numbers, except where that would turn "rarely" to "never" or "mostly" to "always"."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def shares_as_text(table: pd.DataFrame) -> list[str]:
    """The columns share, low and high, as "77% (68% to 84%)"."""
    shares = table[["share", "low", "high"]].map(percent).to_numpy()
    return [f"{share} ({low} to {high})" for share, low, high in shares]


def terminal(blocks: Iterable[Block]) -> str:
    """Sentences and tables. Pictures are files, which the commands list themselves."""
    shown = [block for block in blocks if not isinstance(block, Picture)]
    return "\n\n".join(_wrapped(b) if isinstance(b, str) else _aligned(b) for b in shown)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        one_line(text), _WIDTH, initial_indent=indent, subsequent_indent=2 * indent
    )


def _aligned(table: Table) -> str:
    rows, numeric = cells(table.frame)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) > 1.5 * _WIDTH:  # columns of sentences read better as records
        header, *records = rows
        lines = []
        for first, *others in records:
            lines += ["", _wrapped(first)]
            lines += [_wrapped(f"{n}: {c}", "  ") for n, c in zip(header[1:], others, strict=True)]
    else:
        pads = [str.rjust if right else str.ljust for right in numeric]
        lines = [
            "  ".join(
                pad(c, width) for c, pad, width in zip(row, pads, widths, strict=True)
            ).rstrip()
            for row in rows
        ]
    return "\n".join([_wrapped(table.caption), *lines])


def escaped(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return _LIST_MARK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def markdown(block: Block) -> str:
    if isinstance(block, str):
        return escaped(block)
    caption = escaped(block.caption)
    if isinstance(block, Picture):
        return f"![{block.name}](figures/{block.name}.png)\n\n*{caption}*"
    rows, numeric = cells(block.frame)
    header, *body = ([escaped(cell) for cell in row] for row in rows)
    rule = ["--:" if right else "---" for right in numeric]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
    if block.folded:
        return f"<details><summary>{block.folded}</summary>\n\n*{caption}*\n\n{table}\n\n</details>"
    return f"*{caption}*\n\n{table}"
