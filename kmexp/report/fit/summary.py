"""What `kmexp fit` prints: text for people, or one object for scripts."""

from typing import Any

import msgspec

from kmexp.report.blocks import Bullets, Column, ReportTable
from kmexp.report.fit.evidence import candidate_columns, estimates
from kmexp.report.fit.traits import spread_of
from kmexp.report.fit.verdict import (
    agreement,
    cluster_lines,
    noun_for,
    verdict,
    warnings,
    what_was_used,
)
from kmexp.report.terminal import WIDTH, terminal
from kmexp.report.text import amounts, short
from kmexp.selection.choice import Choice
from kmexp.selection.profile import Profile
from kmexp.wording import counted

_MOST_LINES = 10
_MOST_CENTERS = 20
_MOST_CANDIDATES = 10
_NAME_WIDTH = 24
_SHARE_SPREAD = 0.5  # The centers of categories are shares, and follow the numeric features.


def fit_json(choice: Choice, profile: Profile) -> dict[str, Any]:
    """The object that `kmexp fit --json` prints."""
    chosen = choice.chosen
    head = {"verdict": choice.verdict, "k": choice.k, "scale": choice.scale}
    scores = {"sse": chosen.sse, "cost": chosen.cost, "indices": chosen.indices}
    # Encoding turns an infinite score into null, since JSON has no such number.
    whole = {**head, "metric": profile.metric, **scores, **msgspec.to_builtins(choice)}
    return msgspec.json.decode(msgspec.json.encode(whole), type=dict[str, Any])


def fit_text(choice: Choice, profile: Profile) -> str:
    """The verdict, the clusters and their centers, the evidence for k, and notes on the table."""
    lines = cluster_lines(choice, profile)
    if len(lines) > _MOST_LINES:
        others = counted(choice.k - _MOST_LINES + 1, noun_for(choice))
        lines[_MOST_LINES - 1 :] = [f"The report describes the other {others}."]
    return terminal(
        [
            Bullets([verdict(choice), choice.reason, *warnings(choice)]),
            Bullets(lines),
            _centers(choice, profile),
            agreement(choice),
            _candidates(choice),
            Bullets([what_was_used(choice, profile), *choice.notes]),
        ]
    )


def _centers(choice: Choice, profile: Profile) -> ReportTable:
    """As many of the most telling features as fit across the terminal, in the table's order."""
    centers, sizes = choice.centers[:_MOST_CENTERS], choice.sizes[:_MOST_CENTERS]
    columns = [Column(noun_for(choice), range(len(sizes))), Column("size", sizes)]
    room, shown = WIDTH - len(f"cluster  {max(sizes):4,}"), {}
    for feature in [*profile.telling, *range(len(profile.features), len(choice.features))]:
        name = short(choice.features[feature], _NAME_WIDTH)
        spread = spread_of(profile, feature) if feature < len(profile.features) else _SHARE_SPREAD
        cells = amounts([center[feature] for center in centers], spread)
        if (room := room - 2 - max(map(len, [name, *cells]))) < 0:
            break
        shown[feature] = Column(name, cells, numeric=True)
    caption = "Centers, in the table's units"
    if len(shown) < len(choice.features):
        caption += (
            f", for only the {len(shown)} of {len(choice.features):,} features that differ most"
        )
    if len(centers) < choice.k:
        caption += f", cut short at {len(centers)} of {choice.k:,} {noun_for(choice)}s"
    return ReportTable(f"{caption}:", columns + [shown[feature] for feature in sorted(shown)])


def _candidates(choice: Choice) -> ReportTable:
    nearest = sorted(choice.candidates, key=lambda c: abs(c.k - choice.k))[:_MOST_CANDIDATES]
    caption = "The best run at each k"
    if len(nearest) < len(choice.candidates):
        caption += f" near the chosen one ({len(nearest)} of the {len(choice.candidates)} compared)"
    columns = candidate_columns(choice, sorted(nearest, key=lambda c: c.k))
    return ReportTable(f"{caption}. {estimates(choice)}", columns)
