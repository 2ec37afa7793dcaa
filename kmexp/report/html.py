"""A report as HTML that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from kmexp.report.blocks import Document
from kmexp.report.text import one_line, text_columns


def html_page(document: Document, images: Mapping[str, bytes]) -> str:
    """The text of report.html. `images` holds each picture's PNG file, by the picture's name."""
    return _filled("page.html.jinja", document, images)


def html_fragment(document: Document, images: Mapping[str, bytes]) -> str:
    """The same as one element, whose styles touch nothing else in the notebook that shows it."""
    return _filled("report.html.jinja", document, images)


def _filled(template: str, document: Document, images: Mapping[str, bytes]) -> str:
    encoded = {name: b64encode(content).decode() for name, content in images.items()}
    return _templates().get_template(template).render(document=document, images=encoded)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("kmexp.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"one_line": one_line, "text_columns": text_columns}
    return environment
