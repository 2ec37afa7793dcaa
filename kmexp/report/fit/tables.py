"""The tables that describe the clusters. `noun` is what they are called: "cluster" or "slice"."""

from collections.abc import Iterator, Sequence

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.report.blocks import Block, Column, ReportTable
from kmexp.report.fit.traits import NAME_WIDTH, averages_of, level_contrasts, level_shares
from kmexp.report.text import number, percent, short
from kmexp.selection.profile import Breakdown, Profile
from kmexp.wording import counted, listing

MOST_UNFOLDED_CLUSTERS = 20  # past this, a row for each would bury the rest of the page

_MOST_FEATURES = 40
_MOST_ACROSS = 10  # clusters, past which they go down the page if that makes the table narrower
_MOST_UNFOLDED = 4  # text columns
_FULL_TINT = 2.0  # standard deviations
_FULL_SHARE_TINT = 0.6


def averages(profile: Profile, noun: str) -> ReportTable:
    """Each cluster's means beside the overall ones, the most telling features first."""
    shown = profile.telling[:_MOST_FEATURES]
    caption = (
        f"Averages in the table's units, starting with the column that differs most by {noun}. "
        "Green is above the overall average and purple is below it."
    )
    if len(shown) < len(profile.features):
        caption += f" These are {len(shown)} of {len(profile.features):,}; clusters.csv has all."
    names = ["rows", *(profile.features[feature] for feature in shown)]
    sizes = [f"{size:,}" for size in (*profile.sizes, sum(profile.sizes))]
    cells = [sizes, *(averages_of(profile, feature) for feature in shown)]
    scores = np.array(profile.scores)[:, shown]
    tints = np.column_stack([np.zeros(profile.k), scores / _FULL_TINT])
    columns = _by_cluster(noun, "", names, cells, tints)
    return ReportTable(caption, columns, _fold(profile.k, f"The averages of each {noun}"))


def text_shares(profile: Profile, noun: str) -> Iterator[Block]:
    """How each text column divides among the clusters. Those that hardly differ are folded."""
    strengths = [np.abs(level_contrasts(breakdown)).max() for breakdown in profile.breakdowns]
    ranked = [profile.breakdowns[at] for at in np.argsort(np.negative(strengths), kind="stable")]
    telling = int(np.count_nonzero(strengths))
    if profile.k > 1 and (even := [short(breakdown.column) for breakdown in ranked[telling:]]):
        yield f"The {noun}s do not clearly differ in {listing(even)}."
    for place, breakdown in enumerate(ranked):
        shares, overall = level_shares(breakdown)
        names = _level_names(breakdown)
        cells = [list(map(percent, own)) for own in np.vstack([shares, overall]).T[: len(names)]]
        tints = (shares - overall)[:, : len(names)] / _FULL_SHARE_TINT
        column = short(breakdown.column, NAME_WIDTH)
        yield ReportTable(
            f"{column}: the share of each {noun}'s rows that has each value.",
            _by_cluster(noun, column, names, cells, tints),
            _fold(profile.k, column) if place < min(telling, _MOST_UNFOLDED) else column,
        )


def cross_table(classes: Breakdown, noun: str) -> ReportTable:
    """The rows of each true class in each cluster, ordered so that matches form a diagonal."""
    names, counts = _level_names(classes), np.array(classes.counts)
    order = [*np.argsort(counts[:, :-1].argmax(axis=0), kind="stable"), -1][: len(names)]
    counts = counts[:, order]
    cells = [[f"{count:,}" for count in (*own, own.sum())] for own in counts.T]
    column = short(classes.column, NAME_WIDTH)
    return ReportTable(
        f"{column}: how many rows of each {noun} have each value.",
        _by_cluster(noun, column, [names[at] for at in order], cells, counts / counts.sum(axis=0)),
        _fold(len(counts), f"The classes in each {noun}"),
    )


def typical_rows(profile: Profile, noun: str) -> ReportTable:
    """The rows nearest each center, by name."""
    by = f", by {short(profile.named_by, NAME_WIDTH)}" if profile.named_by else ""
    names = ["; ".join(short(name, NAME_WIDTH) for name in own) for own in profile.typical]
    columns = [Column(noun, range(profile.k)), Column("typical rows", names)]
    caption = f"The rows nearest the center of each {noun}{by}."
    return ReportTable(caption, columns, _fold(profile.k, f"The typical rows of each {noun}"))


def wild_rows(profile: Profile, noun: str) -> ReportTable:
    """The rows that were kept out of the fit, each with its most extreme value."""
    rows = profile.wild
    caption = (
        f"A wild row has a value far from all others. It gets the nearest {noun}, but does not "
        "shape it and is in no average. Check it for a mistake."
    )
    if len(rows) < profile.wild_count:
        caption += f" These are the {len(rows)} most extreme of {profile.wild_count:,}."
    columns = [
        Column("where", [row.place for row in rows]),
        Column("column", [short(profile.features[row.feature], NAME_WIDTH) for row in rows]),
        Column("value", [number(row.value, 10) for row in rows], numeric=True),
        Column("average", [averages_of(profile, row.feature)[-1] for row in rows], numeric=True),
        Column(noun, [row.cluster for row in rows]),
    ]
    if profile.named_by:
        names = [short(row.name, NAME_WIDTH) for row in rows]
        columns.insert(0, Column(short(profile.named_by), names))
    return ReportTable(caption, columns)


def _fold(k: int, heading: str) -> str:
    """The heading to fold a table under, if it has too many clusters to be read at a glance."""
    return heading if k > MOST_UNFOLDED_CLUSTERS else ""


def _level_names(breakdown: Breakdown) -> list[str]:
    rarer = [f"({counted(breakdown.rarer, 'other')})"] if breakdown.rarer else []
    return [*breakdown.levels, *rarer]


def _by_cluster(
    noun: str, corner: str, names: Sequence[str], cells: Sequence[Sequence[str]], tints: Floats
) -> list[Column]:
    """Lay out `cells`, which has for each name a text for each cluster and then one for all rows.

    `tints` is indexed by cluster and name. The figures for all rows come first, in either layout.
    """
    k, tints = len(tints), np.clip(tints, -1, 1)
    names = [short(name, NAME_WIDTH) for name in names]
    if k > max(_MOST_ACROSS, len(names)):
        return [Column(noun, ["all", *map(str, range(k))])] + [
            Column(name, [own[-1], *own[:-1]], numeric=True, tints=[0, *shades])
            for name, own, shades in zip(names, cells, tints.T, strict=True)
        ]
    *clusters, overall = zip(*cells, strict=True)
    return [Column(corner, names), Column("all rows", overall, numeric=True)] + [
        Column(f"{noun} {cluster}", own, numeric=True, tints=tints[cluster].tolist())
        for cluster, own in enumerate(clusters)
    ]
