"""The evidence for k: each candidate's scores, the indices' votes and stability."""

import math
from collections import defaultdict
from collections.abc import Sequence

from kmexp.core.indices import INDICES
from kmexp.report.blocks import Block, Column, Picture, ReportTable
from kmexp.report.fit.verdict import noun_for
from kmexp.report.text import amounts, is_missing
from kmexp.selection.choice import GROUPS, NO_GROUPS, Candidate, Choice
from kmexp.wording import listing

_MOST_UNFOLDED = 12


def evidence(choice: Choice) -> list[Block]:
    """The section of the page that says why this k, in sentences, curves and a table."""
    blocks: list[Block] = [" ".join(filter(None, [choice.reason, *_second_opinions(choice)]))]
    if len(choice.candidates) > 1:
        blocks.append(curves(choice))
    caption = (
        "The best run at each k. Higher is better, except for Davies–Bouldin and for SSE, the sum "
        "of squared distances to the centers."
    )
    folded = "The scores of every k" if len(choice.candidates) > _MOST_UNFOLDED else ""
    columns = candidate_columns(choice, choice.candidates)
    return [*blocks, ReportTable(f"{caption} {estimates(choice)}", columns, folded)]


def candidate_columns(choice: Choice, candidates: Sequence[Candidate]) -> list[Column]:
    """A table of these candidates, without the columns that have no value."""
    scores = {"merit": [c.merit for c in candidates]} if _merit_decides(choice) else {}
    scores["stability"] = [c.stability for c in candidates]
    for name in choice.chosen.indices:
        title = INDICES[name].title + "~" * (name in choice.estimated)
        scores[title] = [c.indices[name] for c in candidates]
    return [
        Column("k", [f"{'chosen: ' * (c.k == choice.k)}{c.k}" for c in candidates], numeric=True),
        *(_scores(name, own) for name, own in scores.items() if not all(map(is_missing, own))),
        Column("SSE", [c.sse for c in candidates]),
    ]


def estimates(choice: Choice) -> str:
    """The note that explains the mark on estimated indices, if there are any."""
    if not choice.estimated:
        return ""
    return f"~ marks an estimate from a sample of {choice.sample_rows:,} rows."


def curves(choice: Choice) -> Picture:
    """The score that decides k, and the SSE, over k."""
    from kmexp.report.figures.curves import over_k  # the terminal's table needs no Matplotlib

    candidates, noun = choice.candidates, noun_for(choice)
    if _merit_decides(choice):
        title, scores = "Merit", [c.merit for c in candidates]
        caption = f"Merit is high where few rows lie between {noun}s, and one more gains little."
    elif choice.chosen.merit is None:  # as in a format 1 folder
        title, scores = "Silhouette", [c.indices.get("silhouette") for c in candidates]
        caption = f"The silhouette is high where rows lie well inside their {noun}s."
    else:
        title, scores = "Stability", [c.stability for c in candidates]
        caption = "Stability is high where the slices stay the same when rows are resampled."
    by_title: dict[str, Sequence[float | None]] = {
        f"{title} (higher is better)": scores,
        "Sum of squared distances (SSE)": [c.sse for c in candidates],
    }
    caption += f" The SSE tends to fall with every k. The band marks the chosen k, {choice.k}."
    ks = [candidate.k for candidate in candidates]
    return Picture("choice", caption, lambda: over_k(ks, by_title, choice.k))


def _merit_decides(choice: Choice) -> bool:
    """One cloud has no valleys for merit to count, so stability chooses its slices."""
    return choice.chosen.merit is not None and choice.verdict != NO_GROUPS


def _second_opinions(choice: Choice) -> list[str]:
    sentences = []
    if (stability := choice.chosen.stability) is not None:
        sentences.append(
            f"Stability is {stability:z.2f}, where 1 means that fits to resampled rows give the "
            f"same {noun_for(choice)}s."
        )
        if choice.verdict != GROUPS:
            sentences.append("Stable slices are still not groups.")
    if choice.votes and len(choice.candidates) > 1:
        voters = defaultdict(list)
        for name, k in choice.votes.items():
            voters[k].append(INDICES[name].title)
        votes = "; ".join(f"{k} by {listing(titles)}" for k, titles in voters.items())
        sentences.append(f"As a second opinion, the best k in the table is {votes}.")
    return sentences


def _scores(name: str, values: Sequence[float | None]) -> Column:
    """A column of scores, to about three digits."""
    known = [abs(value) for value in values if value is not None and math.isfinite(value)]
    return Column(name, amounts(values, max(known, default=0) / 2), numeric=True)
