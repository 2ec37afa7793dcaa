"""The whole report: findings first, then each part, as report.html and report.md."""

from base64 import b64encode
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from kmexp.report.blocks import NotApplicable, Section
from kmexp.report.output import write_bytes, write_figures, write_tables
from kmexp.report.parts import PARTS, build
from kmexp.report.text import cells, escaped, markdown
from kmexp.study.results import Results
from kmexp.wording import counted, listing


@dataclass(frozen=True)
class Document:
    title: str
    about: str
    sections: dict[str, Section]  # by heading

    @property
    def findings(self) -> list[str]:
        return [finding for section in self.sections.values() for finding in section.findings]


def write_report(results: Results) -> Path:
    """Write all tables and figures and both pages. Returns the path of report.html."""
    return publish(results, compose(results))


def compose(results: Results) -> Document:
    sections, omissions = {}, Section()
    for name in _wanted(results):
        try:
            sections[PARTS[name]] = build(name, results)
        except NotApplicable as reason:
            omissions.blocks.append(f"“{PARTS[name]}” is left out. {reason}")
    if omissions.blocks:
        sections["Left out"] = omissions
    title = f"k-means on {listing(results.runs['dataset'].unique())}"
    return Document(title, _about(results), sections)


def publish(results: Results, document: Document) -> Path:
    images = {}
    for section in document.sections.values():
        write_tables(results, section)
        for path in write_figures(results, section, "png"):
            images[path.stem] = b64encode(path.read_bytes()).decode()
    write_bytes(results, "report.md", _as_markdown(document).encode())
    return write_bytes(results, "report.html", _as_html(document, images).encode())


def _wanted(results: Results) -> list[str]:
    """A fit seeks one clustering, and a study compares many."""
    if results.choice is None:
        return [name for name in PARTS if name != "choice"]
    return ["choice", "clusterings", "convergence"]


def _about(results: Results) -> str:
    runs = results.runs
    ks = sorted(runs["k"].unique())
    sentence = (
        f"{counted(len(runs), 'fit')}: {counted(runs['run'].max(), 'run')} of each setting, with "
        f"k = {listing(ks) if len(ks) <= 8 else f'{ks[0]} to {ks[-1]}'}; "
        f"{listing(runs['metric'].unique())} distance; {listing(runs['init'].unique())} starts; "
        f"{listing(runs['center'].unique())} centers; seed {results.config.seed}."
    )
    for stop, why in ("cycle", "in a cycle"), ("max_iter", "at the limit on iterations"):
        if count := (runs["stop"] == stop).sum():
            sentence += f" {counted(count, 'fit')} stopped {why}."
    return sentence


def _as_markdown(document: Document) -> str:
    chunks = [f"# {escaped(document.title)}", escaped(document.about)]
    if document.findings:
        chunks += ["## Findings", "\n".join(f"- {escaped(text)}" for text in document.findings)]
    for heading, section in document.sections.items():
        chunks += [f"## {heading}", *map(markdown, section.blocks)]
    return "\n\n".join(chunks) + "\n"


def _as_html(document: Document, images: dict[str, str]) -> str:
    source = files("kmexp.report").joinpath("report.html.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return environment.from_string(source).render(document=document, images=images, cells=cells)
