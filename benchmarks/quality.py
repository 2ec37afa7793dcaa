"""How often `kmexp.fit` is right with no options, beside the plain fit and the ceiling."""

from collections import Counter
from statistics import mean
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score

import kmexp
from benchmarks import made_up
from benchmarks.baselines.plain_fit import plain_fit
from kmexp.data.catalogue.sets import CATALOGUE, load
from kmexp.data.scaling import scaling_for

FAIR = 0.65  # the least ceiling of a set that k-means can solve
SEEDS = range(2000, 2015)  # the rule was shaped on lower seeds, and never on these
_PLAIN_ROWS = 5000  # the plain fit gets a sample, since it would take hours on every row
_PLAIN_RESTARTS = 5  # with one start, it often misses the true k by bad luck alone


class Outcome(NamedTuple):
    name: str
    true_k: int
    ceiling: float
    k: int
    ari: float
    verdict: str
    plain_k: int
    plain_ari: float


def answers():
    """A row for the catalogue's fair sets, one for the generated ones, and one for each trait."""
    catalogue = [load(name) for name, entry in CATALOGUE.items() if entry.group]
    published = _outcomes((each.name, each.points, each.classes) for each in catalogue)
    yield _summary("the catalogue's fair sets", published)
    by_trait = {
        trait: _outcomes((f"{trait} {seed}", *made_up.groups(trait, seed)) for seed in SEEDS)
        for trait in made_up.TRAITS
    }
    generated = [outcome for outcomes in by_trait.values() for outcome in outcomes]
    yield _summary("generated fair sets", generated) | {"misses": "below"}
    for trait, outcomes in by_trait.items():
        yield _summary(f"– {trait}", outcomes)


def verdicts():
    """A row for each kind of cloud and shape."""
    for kind in made_up.CLOUDS:
        yield _tally(f"{kind} clouds", "no_groups", (made_up.cloud(kind, seed) for seed in SEEDS))
    for kind in made_up.SHAPES:
        yield _tally(kind, "not_round", (made_up.shape(kind, seed)[0] for seed in SEEDS))


def _outcomes(sets):
    found = []
    for name, points, classes in sets:
        true_k = len(np.unique(classes[classes >= 0]))
        if (ceiling := _ceiling(points, classes, true_k)) < FAIR:
            continue
        ours = kmexp.fit(points)
        some = np.random.RandomState(0).permutation(len(points))[:_PLAIN_ROWS]
        plain = plain_fit(points[some], max(10, true_k + 5), _PLAIN_RESTARTS)
        answer = ours.k, _ari(classes, ours.labels), ours.verdict
        plain_answer = len(np.unique(plain)), _ari(classes[some], plain)
        found.append(Outcome(name, true_k, ceiling, *answer, *plain_answer))
    return found


def _ceiling(points, classes, true_k):
    """The ARI of k-means with the true k and the best of three scalings."""
    scaled = (scaling_for(points, scale).apply(points) for scale in ("none", "standard", "minmax"))
    return max(_ari(classes, kmexp.kmeans(each, true_k).labels) for each in scaled)


def _ari(classes, labels):
    """Noise points have no class, and do not count."""
    return adjusted_rand_score(classes[classes >= 0], labels[classes >= 0])


def _summary(sets, outcomes):
    misses = [
        f"{each.name} (k = {each.k} for {each.true_k}"
        + (")" if each.verdict == "groups" else f", `{each.verdict}`)")
        for each in outcomes
        if (each.k, each.verdict) != (each.true_k, "groups")
    ]
    return {
        "sets": f"{sets} ({len(outcomes)})",
        "true k": str(sum(each.k == each.true_k for each in outcomes)),
        "true k, plain": str(sum(each.plain_k == each.true_k for each in outcomes)),
        "mean ARI": f"{mean(each.ari for each in outcomes):.3f}",
        "mean ARI, plain": f"{mean(each.plain_ari for each in outcomes):.3f}",
        "ceiling": f"{mean(each.ceiling for each in outcomes):.3f}",
        "`groups`": str(sum(each.verdict == "groups" for each in outcomes)),
        "misses": ", ".join(misses),
    }


def _tally(sets, right, tables):
    counts = Counter(kmexp.fit(table).verdict for table in tables)
    return {
        "sets": f"{sets} ({counts.total()})",
        "right verdict": f"`{right}`",
        "given": str(counts.pop(right, 0)),
        "misses": ", ".join(f"{count} `{verdict}`" for verdict, count in counts.items()),
    }
