"""The scores of clusterings that any tool has made, and the tables that show them."""

from dataclasses import dataclass
from typing import NamedTuple

from kmexp.core.indices import INDICES
from kmexp.report.blocks import Block, Column, ReportTable
from kmexp.report.terminal import terminal

Values = dict[str, float | None]  # The value of each index, or None where it is undefined.


class Scored(NamedTuple):
    """One clustering, scored on some of the table's rows."""

    rows: int
    clusters: int
    values: Values


class Agreement(NamedTuple):
    """How alike two clusterings are, on the rows that both put in a cluster."""

    first: str
    second: str
    rows: int
    ari: float | None
    nmi: float | None


@dataclass(frozen=True)
class Scores:
    """The clusterings of one table, each under the name of its column."""

    own: dict[str, Scored]  # Each is scored on the rows that it puts in a cluster.
    common: dict[str, Scored]  # Each is scored on the rows that all of them put in a cluster.
    noise: dict[str, float]  # This is the share of each one's labelled rows that are noise.
    agreements: list[Agreement]
    notes: list[str]

    def as_json(self) -> Values | dict[str, Values]:
        """Return the values of the only clustering, or those of each under its name."""
        values = {name: scored.values for name, scored in self.own.items()}
        return values if len(values) > 1 else next(iter(values.values()))


def score_text(scores: Scores) -> str:
    """Return a line for each value of the only clustering, or tables that compare several."""
    if len(scores.own) > 1:
        return terminal(_comparison(scores))
    [(_, _, values)] = scores.own.values()
    return "\n".join(f"{index:<18} {_number(value, digits=10)}" for index, value in values.items())


def _comparison(scores: Scores) -> list[Block]:
    if scores.own == scores.common:
        blocks: list[Block] = [_side_by_side("", scores.own, scores.noise, name_best=True)]
    else:
        own = "Each on the rows that it clusters. Leaving out hard rows flatters a clustering."
        common = "All on the rows that every one of them clusters:"
        blocks = [
            _side_by_side(own, scores.own, scores.noise, name_best=False),
            _side_by_side(common, scores.common, {}, name_best=True),
        ]
    return [*blocks, _agreement_table(scores.agreements)]


def _side_by_side(
    caption: str, scored: dict[str, Scored], noise: dict[str, float], name_best: bool
) -> ReportTable:
    facts = {
        "rows": [f"{each.rows:,}" for each in scored.values()],
        "clusters": [f"{each.clusters:,}" for each in scored.values()],
    }
    if any(noise.values()):
        facts["noise"] = [share(part) for part in noise.values()]
    indices = list(next(iter(scored.values())).values)
    columns = [Column("", [*facts, *indices])]
    for place, (name, each) in enumerate(scored.items()):
        cells = [*(row[place] for row in facts.values()), *map(_number, each.values.values())]
        columns.append(Column(name, cells, numeric=True))
    if name_best:
        columns.append(Column("best", [""] * len(facts) + [_best(i, scored) for i in indices]))
    return ReportTable(caption, columns)


def _best(index: str, scored: dict[str, Scored]) -> str:
    """Name the best clustering by one index. Values that are shown alike are a tie."""
    values = {
        name: float(_number(value))
        for name, each in scored.items()
        if (value := each.values[index]) is not None
    }
    if len(values) < 2:
        return ""
    lower_is_better = index in INDICES and not INDICES[index].higher_is_better
    best = (min if lower_is_better else max)(values.values())
    winners = [name for name, value in values.items() if value == best]
    return winners[0] if len(winners) == 1 else "a tie"


def _agreement_table(agreements: list[Agreement]) -> ReportTable:
    first, second, rows, ari, nmi = zip(*agreements, strict=True)
    return ReportTable(
        "Agreement on the rows that both cluster. Equal clusterings get 1, and chance an ari of 0.",
        [
            Column("clustering", first),
            Column("with", second),
            Column("rows", [f"{count:,}" for count in rows], numeric=True),
            Column("ari", list(map(_number, ari)), numeric=True),
            Column("nmi", list(map(_number, nmi)), numeric=True),
        ],
    )


def share(part: float) -> str:
    """Write a share as a percentage that never rounds a few rows to none."""
    return "<0.1%" if 0 < part < 0.0005 else f"{part:.1%}"


def _number(value: float | None, digits: int = 7) -> str:
    return "undefined" if value is None else f"{value:.{digits}g}"
