"""The figures of one clustering. `noun` is what its labels are called: "cluster" or "slice"."""

from functools import partial
from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from kmexp.core.engine.arrays import Ints
from kmexp.report.blocks import Picture
from kmexp.report.figures.canvas import COLORS, finished
from kmexp.report.figures.clusters import Axis, numbered_clusters, profiles, silhouette
from kmexp.report.figures.scatter import color_numbers, component_names
from kmexp.report.fit.evidence import curves
from kmexp.report.fit.traits import NAME_WIDTH
from kmexp.report.fit.verdict import noun_for
from kmexp.report.text import short
from kmexp.selection.choice import Choice
from kmexp.selection.profile import Profile
from kmexp.wording import listing

_MOST_PROFILED = 20
_LEAST_EXPLAINED = 0.2


def fit_figures(choice: Choice, profile: Profile) -> dict[str, Figure]:
    """Every figure of a fit by its name, made without pyplot or any lasting change of style."""
    pictures = all_pictures(profile, noun_for(choice), suffix="")
    if len(choice.candidates) > 1:
        pictures.append(curves(choice))
    return {picture.name: finished(picture.draw) for picture in pictures}


def cluster_colors(profile: Profile) -> list[str]:
    """The colour that each cluster has in every figure."""
    return [COLORS[number] for number in _color_numbers(profile)]


def maps(profile: Profile, noun: str, suffix: str) -> list[Picture]:
    """The rows on the two features that part them best, and on two principal components of all."""
    pictures, features, components = [], _feature_axes(profile, 2), _component_axes(profile)
    # In embeddings, no two features show anything on their own.
    if features and (_explained(profile) >= _LEAST_EXPLAINED or not components):
        names = listing(short(axis.name, NAME_WIDTH) for axis in features)
        caption = (
            f"The {noun}s by {names}, each numbered at its average."
            f"{_among(profile, len(features), f'show the {noun}s apart best')}"
        )
        pictures.append(_scatter(f"scatter{suffix}", caption, profile, [features]))
    if components:
        caption = (
            f"The {noun}s on the flat view that shows most of all the features together (two "
            "principal components). Those that overlap here may still differ in other directions."
        )
        pictures.append(_scatter(f"pca{suffix}", caption, profile, [components]))
    return pictures


def all_pictures(profile: Profile, noun: str, suffix: str) -> list[Picture]:
    """The maps, then pairs of features, the clusters' profiles and the rows' silhouettes."""
    pictures, sample = maps(profile, noun, suffix), profile.sample
    if len(features := _feature_axes(profile, len(sample.values))) > 2:
        among = _among(profile, len(features), f"show the {noun}s apart best")
        caption = f"The {noun}s on each pair of features.{among}"
        pairs = [list(pair) for pair in combinations(features, 2)]
        pictures.append(_scatter(f"pairs{suffix}", caption, profile, pairs))
    if profile.k > 1 and (shown := profile.telling[:_MOST_PROFILED]):
        among = _among(profile, len(shown), f"differ most by {noun}")
        caption = f"Each {noun}'s mean of each feature.{among}"
        names, scores = [profile.features[at] for at in shown], np.array(profile.scores)[:, shown]
        draw = partial(profiles, scores, names, noun)
        pictures.append(Picture(f"profiles{suffix}", caption, draw))
    if sample.silhouettes:
        caption = (
            f"Silhouettes: near 1 a row lies well inside its {noun}, near 0 on a border, and "
            f"below 0 closer to another {noun}.{_sampled(profile)}"
        )
        rows = np.array(sample.labels), np.array(sample.silhouettes)
        draw = partial(silhouette, *rows, profile.sizes, _color_numbers(profile), noun)
        pictures.append(Picture(f"silhouette{suffix}", caption, draw))
    return pictures


def _scatter(name: str, caption: str, profile: Profile, views: list[list[Axis]]) -> Picture:
    labels, colors = np.array(profile.sample.labels), _color_numbers(profile)
    draw = partial(numbered_clusters, views, labels, colors)
    return Picture(name, caption + _sampled(profile), draw)


def _feature_axes(profile: Profile, count: int) -> list[Axis]:
    """The first `count` features of the sample, in the table's order."""
    means = np.array(profile.means, float)
    axes = {}
    for feature, values in zip(
        profile.sample.features[:count], profile.sample.values, strict=False
    ):
        name = profile.features[feature]
        axes[feature] = Axis(
            name, np.array(values, float), means[:, feature], name in profile.logged
        )
    return [axes[feature] for feature in sorted(axes)]


def _explained(profile: Profile) -> float:
    """The share of the most telling feature's variance that lies between the clusters."""
    scores = np.array(profile.scores)[:, profile.telling[0]]
    return float(np.average(np.square(scores), weights=profile.sizes))


def _component_axes(profile: Profile) -> list[Axis]:
    sample = profile.sample
    sizes = np.maximum(np.bincount(sample.labels, minlength=profile.k), 1)
    return [
        Axis(
            name, np.array(row), np.bincount(sample.labels, row, profile.k) / sizes, has_unit=False
        )
        for name, row in zip(component_names(sample.variances), sample.components, strict=True)
    ]


def _color_numbers(profile: Profile) -> Ints:
    """Clusters that lie close on the first map get colours that differ."""
    return color_numbers(np.array(profile.scores)[:, profile.sample.features[:2]])


def _among(profile: Profile, count: int, merit: str) -> str:
    """Say why a figure shows only `count` of the features, if it does."""
    if count == len(profile.features) or profile.k == 1:
        return ""
    return f" Of {len(profile.features):,} features, these {count} {merit}."


def _sampled(profile: Profile) -> str:
    count, rows = len(profile.sample.labels), sum(profile.sizes)
    return f" {count:,} of the {rows:,} rows are drawn." if count < rows else ""
