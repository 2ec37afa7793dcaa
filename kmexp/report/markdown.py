"""A report as Markdown."""

import html
import re

from kmexp.report.blocks import Block, Bullets, Document, Picture
from kmexp.report.text import one_line, text_columns

# "_" inside a word is plain. ":", "." and "@" would make links of names such as "www.a.org".
_MARKUP = re.compile(r"[\\`*\[\]>|$&~#@]|<(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+]|(?<=\d)[.)])(?!\d)")


def markdown_page(document: Document) -> str:
    """The text of report.md, which shows the PNG files in figures/."""
    chunks = [f"# {_literal(document.title)}", *map(markdown, document.opening)]
    if document.findings:
        chunks += ["## Findings", markdown(Bullets(document.findings))]
    for heading, section in document.sections.items():
        chunks += [f"## {_literal(heading)}", *map(markdown, section.blocks)]
    return "\n\n".join(chunks) + "\n"


def markdown(block: Block) -> str:
    """One block as Markdown."""
    if isinstance(block, str):
        return _literal(block)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_literal(item)}" for item in block.items)
    caption = _literal(block.caption)
    if isinstance(block, Picture):
        return f"![{block.name}](figures/{block.name}.png)\n\n*{caption}*"
    columns = [
        [_literal(column.name), "--:" if column.numeric else "---", *map(_literal, column.values)]
        for column in text_columns(block)
    ]
    rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    table = f"*{caption}*\n\n{rows}"
    if block.folded:
        heading = html.escape(one_line(block.folded))
        return f"<details><summary>{heading}</summary>\n\n{table}\n\n</details>"
    return table


def _literal(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return _LIST_MARK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))
