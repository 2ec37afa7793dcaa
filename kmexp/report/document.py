"""The report of a study: what was run, the findings, and then each part."""

from kmexp.report.blocks import Document, NotApplicable, Section, Unrelated
from kmexp.report.parts import PARTS, build
from kmexp.study.results import Results
from kmexp.wording import counted, listing


def compose(results: Results) -> Document:
    """Build every part that applies to the study, and say why the others do not."""
    sections, omissions = {}, Section()
    for name in PARTS:
        try:
            sections[PARTS[name]] = build(name, results)
        except Unrelated:
            continue
        except NotApplicable as reason:
            omissions.blocks.append(f"“{PARTS[name]}” is left out. {reason}")
    if omissions.blocks:
        sections["Left out"] = omissions
    title = f"k-means on {listing(results.runs['dataset'].unique())}"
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
    for stop, why in ("cycle", "in a cycle"), ("max_iter", "at the limit on iterations"):
        if count := (runs["stop"] == stop).sum():
            sentence += f" {counted(count, 'fit')} stopped {why}."
    return sentence
