"""Writing a report into a results folder. Each file is recorded there as kmexp's own."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kmexp.data.tables.export import write_csv
from kmexp.errors import unknown_name
from kmexp.files import replacing
from kmexp.report.blocks import Document, Picture, Section, as_columns
from kmexp.report.text import is_missing
from kmexp.study.files.ownership import record

FORMATS = ("png", "svg", "pdf")


def write_document(folder: Path, document: Document, file_format: str = "png") -> Path:
    """Write all tables and figures and both pages, and return the path of report.html.

    The pages show PNG figures, which every reader can display. Vectors are written beside those.
    """
    from kmexp.report.html import html_page
    from kmexp.report.markdown import markdown_page

    figures = _rendered(document.pictures, {"png", file_format})
    images = {picture.name: figures[f"figures/{picture.name}.png"] for picture in document.pictures}
    pages = {"report.md": markdown_page(document), "report.html": html_page(document, images)}
    for section in document.sections.values():
        _write_tables(folder, section)
    return _write(folder, figures | {name: page.encode() for name, page in pages.items()})[-1]


def write_section(folder: Path, section: Section, file_format: str = "png") -> list[Path]:
    """Write the tables and figures of one part, and return their paths."""
    pictures = [block for block in section.blocks if isinstance(block, Picture)]
    figures = _rendered(pictures, {file_format})
    return _write_tables(folder, section) + _write(folder, figures)


def _rendered(pictures: Iterable[Picture], formats: set[str]) -> dict[str, bytes]:
    """The content of each figure's files, by their paths in the folder."""
    for name in formats.difference(FORMATS):
        raise unknown_name("format", name, FORMATS)
    files = {}
    for picture in pictures:
        from kmexp.report.figures.canvas import render  # tables alone need no Matplotlib

        for name in sorted(formats):
            files[f"figures/{picture.name}.{name}"] = render(picture.draw, name)
    return files


def _write(folder: Path, files: dict[str, bytes]) -> list[Path]:
    record(folder, list(files))
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
    return [folder / name for name in files]


def _write_tables(folder: Path, section: Section) -> list[Path]:
    for name, content in section.files.items():
        columns = as_columns(content)
        cells = [["" if is_missing(value) else str(value) for value in c.values] for c in columns]
        record(folder, [name])
        write_csv(folder / name, [c.name for c in columns], [np.array(c, object) for c in cells])
    return [folder / name for name in section.files]
