"""What sets each cluster apart, in a plain line and in the table's own units."""

from functools import cache, partial

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.report.text import amounts, percent, short
from kmexp.selection.profile import Breakdown, Profile
from kmexp.wording import listing

NAME_WIDTH = 60  # past this, a user's name loses its middle

_MOST_TRAITS = 3
# A cluster stands out if it lies half a standard deviation from the other rows: Cohen's "medium".
_NOTABLE = 0.5
# Text columns took no part in the fit, so chance alone must not be enough to name one.
_STANDARD_ERRORS = 3.0


def averages_of(profile: Profile, feature: int) -> list[str]:
    """A feature's mean in each cluster, and then overall."""
    means = [*(own[feature] for own in profile.means), profile.overall[feature]]
    return amounts(means, spread_of(profile, feature))


def spread_of(profile: Profile, feature: int) -> float | None:
    """The size of a feature's differences, which decides how many decimals are shown of it."""
    spread = profile.deviations[feature]
    if spread and profile.features[feature] in profile.logged:
        # The deviation of a skewed amount would round its small averages away.
        positive = [mean for own in profile.means if (mean := own[feature]) and mean > 0]
        return min(spread, 10 * min(positive, default=spread))
    return spread


def level_shares(breakdown: Breakdown) -> tuple[Floats, Floats]:
    """Each level's share of each cluster, as [cluster, level], and of all rows."""
    counts = np.array(breakdown.counts)
    return counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()


def level_contrasts(breakdown: Breakdown) -> Floats:
    """How far each level's share of each cluster lies from its share of the other rows.

    The result has shape (clusters, levels), and is in standard deviations. It is 0 where chance
    could account for the difference.
    """
    shares, overall = level_shares(breakdown)
    sizes = np.sum(breakdown.counts, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = np.nan_to_num((shares - overall) / np.sqrt(overall * (1 - overall)))
    contrasts = _against_the_rest(scores, sizes)
    errors = np.sqrt(np.abs(contrasts * scores) * sizes[:, None])
    return np.where(errors >= _STANDARD_ERRORS, contrasts, 0)


def traits(profile: Profile) -> list[str]:
    """For each cluster, a sentence or two on what sets it apart."""
    contrasts = _against_the_rest(np.array(profile.scores), np.array(profile.sizes))
    averages = cache(partial(averages_of, profile))
    plain = "All its averages are near the overall ones." if profile.features else "It is mixed."
    described = []
    for cluster, commonest in enumerate(_common_levels(profile)):
        strongest = np.argsort(-np.abs(contrasts[cluster]), kind="stable")[:_MOST_TRAITS]
        notable = [int(f) for f in strongest if abs(contrasts[cluster, f]) >= _NOTABLE]
        sentences = commonest[: max(1, _MOST_TRAITS - len(notable))]
        if notable:
            phrases = listing(
                _high_or_low(profile, cluster, f, averages(f), f == notable[0]) for f in notable
            )
            sentences.insert(0, f"{phrases[0].upper()}{phrases[1:]}.")
        described.append(" ".join(sentences) or plain)
    return described


def _against_the_rest(scores: Floats, sizes: Floats) -> Floats:
    """Turn each cluster's distance from the overall mean into its distance from the other rows.

    A large cluster makes up most of the overall mean, and would otherwise never stand out.
    """
    rest = np.maximum(sizes.sum() - sizes, 1) / max(sizes.sum(), 1)
    return np.asarray(scores / rest[:, None])


def _high_or_low(
    profile: Profile, cluster: int, feature: int, averages: list[str], is_first: bool
) -> str:
    side = "high" if profile.scores[cluster][feature] > 0 else "low"
    name = short(profile.features[feature], NAME_WIDTH)
    return f"{side} {name} ({averages[cluster]} against {averages[-1]}{' overall' * is_first})"


def _common_levels(profile: Profile) -> list[list[str]]:
    """For each cluster, a sentence on each text that is far more common there than elsewhere."""
    found: list[list[tuple[float, str]]] = [[] for _ in profile.sizes]
    for breakdown in profile.breakdowns:
        (shares, overall), contrasts = level_shares(breakdown), level_contrasts(breakdown)
        named = (shares > 0.5) & (contrasts >= _NOTABLE)
        for cluster, level in np.argwhere(named[:, : len(breakdown.levels)]):
            share = shares[cluster, level]
            how = "always" if share == 1 else "mostly"
            sentence = (
                f"Its {short(breakdown.column, NAME_WIDTH)} is {how} "
                f"“{short(breakdown.levels[level], NAME_WIDTH)}” "
                f"({percent(share)} against {percent(overall[level])} overall)."
            )
            found[cluster].append((-contrasts[cluster, level], sentence))
    return [[sentence for _, sentence in sorted(own)] for own in found]
