"""A report's files, and writing them into a results folder as kmexp's own."""

from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path

from kmexp.data.tables.column import Texts
from kmexp.data.tables.export import write_rows
from kmexp.errors import KmexpError, unknown_name
from kmexp.files import replacing
from kmexp.report.blocks import Columns, Document, Picture, Section, as_columns
from kmexp.report.html import html_page
from kmexp.report.markdown import markdown_page
from kmexp.report.text import is_missing
from kmexp.study.files.ownership import record

FORMATS = ("png", "svg", "pdf")
PAGE = "report.html"


def document_files(document: Document, file_format: str = "png") -> dict[str, bytes]:
    """The content of every table, figure and page of a report, by its path in the folder.

    The pages show PNG figures, which any reader can display. Vectors come beside those.
    """
    files = _figure_files(document.pictures, ["png", file_format])
    images = {picture.name: files[f"figures/{picture.name}.png"] for picture in document.pictures}
    for section in document.sections.values():
        files |= _table_files(section)
    pages = {"report.md": markdown_page(document), PAGE: html_page(document, images)}
    return files | {name: page.encode() for name, page in pages.items()}


def section_files(section: Section, file_format: str = "png") -> dict[str, bytes]:
    """The content of the tables and figures of one part, by their paths in the folder."""
    pictures = [block for block in section.blocks if isinstance(block, Picture)]
    return _table_files(section) | _figure_files(pictures, [file_format])


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write files into a results folder, and return their paths. Each is whole or untouched."""
    target = folder
    try:
        record(folder, list(files))
        for name, content in files.items():
            with replacing(target := folder / name) as temporary:
                temporary.write_bytes(content)
    except OSError as error:
        raise KmexpError(
            f"Cannot write {target}: {error.strerror or error}. Check that it is not read-only, "
            "or open in another program."
        ) from error
    return [folder / name for name in files]


def csv_file(content: Columns) -> bytes:
    """A table as CSV with every digit, in which no user's text becomes a formula."""
    columns, output = as_columns(content), BytesIO()
    cells = [["" if is_missing(value) else str(value) for value in c.values] for c in columns]
    write_rows(output, [c.name for c in columns], [Texts(own) for own in cells])
    return output.getvalue()


def _table_files(section: Section) -> dict[str, bytes]:
    return {name: csv_file(content) for name, content in section.files.items()}


def _figure_files(pictures: Iterable[Picture], formats: list[str]) -> dict[str, bytes]:
    for name in formats:
        if name not in FORMATS:
            raise unknown_name("format", name, FORMATS)
    files = {}
    for picture in pictures:
        from kmexp.report.figures.canvas import render  # tables alone need no Matplotlib

        for name in dict.fromkeys(formats):
            files[f"figures/{picture.name}.{name}"] = render(picture.draw, name)
    return files
