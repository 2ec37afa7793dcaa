"""The report of a study: what was run, the findings, and then each part."""

from kmexp.report.blocks import Document, NotApplicable, Section
from kmexp.report.contents import build, parts_of
from kmexp.study.results import Results
from kmexp.wording import counted, listing

_MOST_SETS_NAMED = 10


def compose(results: Results) -> Document:
    """Build every part that applies to the study, and say why the others do not."""
    sections, omissions = {}, Section()
    for name, heading in parts_of(results).items():
        try:
            sections[heading] = build(name, results)
        except NotApplicable as reason:
            omissions.blocks.append(f"“{heading}” is left out. {reason}")
    if omissions.blocks:
        sections["Left out"] = omissions
    title = f"k-means on {listing(results.runs['dataset'].unique(), _MOST_SETS_NAMED)}"
    return Document(title, [_about(results)], sections)


def _about(results: Results) -> str:
    runs = results.runs
    ks = sorted(runs["k"].unique())
    sentence = (
        f"{counted(len(runs), 'fit')}: {counted(runs['run'].max(), 'run')} of each setting, with "
        f"k = {listing(ks) if len(ks) <= 8 else f'{ks[0]} to {ks[-1]}'}; "
        f"{listing(runs['metric'].unique())} distance; {listing(runs['init'].unique())} starts; "
        f"{listing(runs['center'].unique())} centers; seed {results.config.seed}."
    )
    if "restarts" in runs:
        counts = listing(runs["restarts"].unique()).replace(" and ", " or ")
        sentence += f" Each run keeps the best of {counts} restarts."
    for stop, why in ("cycle", "in a cycle"), ("max_iter", "at the limit on iterations"):
        if count := (runs["stop"] == stop).sum():
            sentence += f" {counted(count, 'fit')} stopped {why}."
    return sentence
