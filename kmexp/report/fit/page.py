"""The report of a fit, for a reader who wants the answer first and the evidence last."""

from kmexp.report.blocks import Block, Bullets, Document, Section
from kmexp.report.figures.canvas import render
from kmexp.report.fit import tables
from kmexp.report.fit.evidence import evidence
from kmexp.report.fit.pictures import cluster_colors, maps
from kmexp.report.fit.traits import NAME_WIDTH
from kmexp.report.fit.verdict import (
    agreement,
    cluster_lines,
    headline,
    noun_for,
    verdict,
    warnings,
    what_was_used,
)
from kmexp.report.html import html_fragment
from kmexp.report.text import number, short
from kmexp.selection.choice import Choice
from kmexp.selection.profile import Profile
from kmexp.wording import counted

_LINES_AMONG_MANY = 8


def fit_document(choice: Choice, profile: Profile) -> Document:
    """The verdict and a line for each cluster, then the clusters in detail, then the evidence."""
    noun, lines, colors = noun_for(choice), cluster_lines(choice, profile), cluster_colors(profile)
    first = choice.k if choice.k <= tables.MOST_UNFOLDED_CLUSTERS else _LINES_AMONG_MANY
    parts: dict[str, list[Block]] = {
        f"How the {noun}s differ": [
            *([tables.averages(profile, noun)] if profile.features else []),
            *maps(profile, noun, f"-k{choice.k}"),
        ],
        "Text columns": [*tables.text_shares(profile, noun)],
        "Typical rows": [tables.typical_rows(profile, noun)] if profile.typical else [],
        "Wild rows": [tables.wild_rows(profile, noun)] if profile.wild else [],
        "True classes": (
            [agreement(choice), tables.cross_table(profile.classes, noun)]
            if profile.classes
            else []
        ),
        f"Why {counted(choice.k, noun)}": evidence(choice),
        "The data": [Bullets([what_was_used(choice, profile), *choice.notes])],
        f"The other {noun}s": [Bullets(lines[first:], colors[first:])] if lines[first:] else [],
    }
    sections = {heading: Section(blocks=blocks) for heading, blocks in parts.items() if blocks}
    title = f"{short(profile.name, 60)}: {headline(choice)}"
    return Document(title, _opening(choice, profile, Bullets(lines[:first], colors)), sections)


def fit_html(choice: Choice, profile: Profile) -> str:
    """The report as an element for a notebook, with its figures inside."""
    document = fit_document(choice, profile)
    images = {picture.name: render(picture.draw, "png") for picture in document.pictures}
    return html_fragment(document, images)


def _opening(choice: Choice, profile: Profile, lines: Bullets) -> list[Block]:
    noun = noun_for(choice)
    blocks: list[Block] = [verdict(choice), *warnings(choice), lines]
    if others := choice.k - len(lines.items):
        blocks.append(f"The other {counted(others, noun)} are described at the end.")
    if profile.wild:
        worst = profile.wild[0]
        blocks.append(
            f"There are wild values in {counted(profile.wild_count, 'row')}, which did not shape "
            f"the {noun}s. Check the {number(worst.value, 10)} in "
            f"{short(profile.features[worst.feature], NAME_WIDTH)} ({worst.place}), and see "
            "“Wild rows” below."
        )
    return blocks
