"""What `kmexp fit` prints: text for people, or one object for scripts."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from kmexp.core.indices import INDICES
from kmexp.study.choice import Choice
from kmexp.study.config import Config
from kmexp.wording import printable

_MOST_FEATURES = 8
_WIDTH = 100


def fit_json(choice: Choice, config: Config) -> dict[str, Any]:
    chosen = choice.chosen
    head = {"k": choice.k, "metric": config.metrics[0], "sse": chosen.sse, "cost": chosen.cost}
    return {**head, "indices": chosen.indices, **msgspec.to_builtins(choice)}


def fit_text(choice: Choice, config: Config) -> str:
    shown = choice.features[:_MOST_FEATURES]
    more = f" and {len(choice.features) - len(shown):,} more" * (shown != choice.features)
    scale = "not scaled" if choice.scale == "none" else f"{choice.scale} scale"
    used = (
        f"Used {choice.rows_used:,} of {choice.rows_given:,} rows. "
        f"Features ({scale}): {', '.join(shown)}{more}."
    )
    columns = [_told_apart(values) for values in zip(*choice.centers, strict=True)][: len(shown)]
    clusters = zip(range(choice.k), choice.sizes, *columns, strict=True)
    paragraphs = [
        _wrapped(used, *choice.notes),
        _by_k(choice, config),
        _verdict(choice, config) + "\n" + aligned(["cluster", "size", *shown], clusters),
        _agreement(choice),
        _wrapped(*(f"Warning: {warning}" for warning in choice.warnings)),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _told_apart(values: tuple[float, ...]) -> list[str]:
    """Seven digits, and more for values that lie far from zero and close together."""
    spread = max(values) - min(values)
    shared = int(math.log10(max(map(abs, values)) / spread)) if spread else 0
    return [f"{value:.{min(max(7, shared + 4), 16)}g}" for value in values]


def _by_k(choice: Choice, config: Config) -> str:
    header = ["k", "sse", *(name + "~" * (name in choice.estimated) for name in config.indices)]
    rows: list[list[object]] = [
        [c.k, c.sse, *(_brief(c.indices[name]) for name in config.indices), _brief(c.stability, 2)]
        for c in choice.candidates
    ]
    if choice.votes:
        rows.append(["vote", "", *(choice.votes.get(name) for name in config.indices), ""])
    table = aligned([*header, "stability"], rows)
    if choice.estimated:
        table += f"\n  ~ estimated on a sample of {config.sample:,} rows"
    return table


def _brief(value: float | None, digits: int = 4) -> str | None:
    if value is None:
        return None
    return f"{value:.0f}" if 10**digits <= value < 1e12 else f"{value:z#.{digits}g}".rstrip(".")


def _verdict(choice: Choice, config: Config) -> str:
    verdict = f"k = {choice.k}"
    if len(choice.candidates) > 1:
        verdict = f"Recommended: {verdict}, by {INDICES[choice.decided_by].title}"
    return _wrapped(
        f"{verdict} ({config.metrics[0]}, SSE {choice.chosen.sse:.7g}). Centers in original units:"
    )


def _agreement(choice: Choice) -> str:
    scores = ", ".join(f"{name} {value:.3g}" for name, value in choice.agreement.items())
    return scores and f"Against the true classes, which played no part: {scores}."


def _wrapped(*sentences: str) -> str:
    return "\n".join(
        textwrap.fill(printable(sentence), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for sentence in sentences
    )


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_shown(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  " + "  ".join(map(str.rjust, row, widths)).rstrip() for row in cells)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.7g}"
    return "-" if cell is None else printable(str(cell))
