"""Clusterings as scatter plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.report.figures.canvas import COLORS, LIKENESS, add_legend, key, panels
from kmexp.report.text import short

MAX_POINTS = 6_000
MAX_NUMBERED = 30
_FOUND: dict[str, Any] = {"marker": "X", "markersize": 6, "mec": "white", "mew": 0.5}
_TRUE: dict[str, Any] = {"marker": "D", "markersize": 6.5, "mfc": "white", "mew": 0.8}
_CLOSEST: dict[str, Any] = {"marker": "o", "markersize": 15, "mfc": "none", "mew": 1.6}
_FARTHEST: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linestyle": "-", "linewidth": 1.4}


@dataclass(frozen=True, eq=False)
class View:
    """A flat picture of points: the features themselves, or two principal components."""

    names: tuple[str, str]
    origin: Floats
    basis: Floats  # features by 2

    @classmethod
    def along(cls, columns: Sequence[int], features: Sequence[str]) -> "View":
        """Two features as they are, or one."""
        names = [*(short(features[column]) for column in columns), "spread at random, to be seen"]
        basis = np.zeros((len(features), 2))
        basis[columns, range(len(columns))] = 1
        return cls((names[0], names[1]), np.zeros(len(features)), basis)

    @classmethod
    def of(cls, points: Floats, features: Sequence[str]) -> "View":
        """The view that shows most of `points`."""
        sample = points[shown_rows(np.zeros(len(points), np.intp))]
        if len(features) <= 2 or (sample == sample[0]).all():
            return cls.along(range(len(features))[:2], features)
        origin = sample.mean(axis=0)
        _, sizes, directions = np.linalg.svd(sample - origin, full_matrices=False)
        # A direction's sign is arbitrary: fix it, so that every machine draws the same picture.
        basis = np.column_stack([d * np.sign(d[np.abs(d).argmax()]) for d in directions[[0, 1]]])
        shares = np.square(sizes / sizes[0]) / np.square(sizes / sizes[0]).sum()
        first, second = (f"component {i + 1} ({shares[i]:.0%} of variance)" for i in (0, 1))
        return cls((first, second), origin, basis)

    def __call__(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.basis


@dataclass(frozen=True, eq=False)
class Marked:
    """One run, with what is marked on it."""

    title: str
    labels: Ints
    centers: Floats
    dunn_pairs: tuple[tuple[int, int], tuple[int, int]] | None


def shown_rows(labels: Ints) -> Ints:
    """All rows, or a seeded sample in which even the smallest cluster keeps some."""
    if len(labels) <= MAX_POINTS:
        return np.arange(len(labels))
    sizes = np.bincount(labels)
    chance = np.maximum(MAX_POINTS / len(labels), min(20, MAX_POINTS / len(sizes)) / sizes)
    return np.flatnonzero(np.random.RandomState(0).random_sample(len(labels)) < chance[labels])


def color_numbers(centers: Floats) -> Ints:
    """A colour for each cluster. Once they must repeat, near clusters get unlike ones."""
    colors = np.arange(len(centers)) % len(COLORS)
    if len(centers) > len(COLORS):
        for cluster in [*range(len(centers))] * 3:
            distances = np.linalg.norm(centers - centers[cluster], axis=1) + 1e-300
            distances[cluster] = np.inf
            colors[cluster] = (LIKENESS[:, colors] @ (distances.min() / distances) ** 4).argmin()
    return colors


def marked_runs(
    points: Floats, features: Sequence[str], runs: Sequence[Marked], true_centers: Floats | None
) -> Figure:
    """Runs side by side, with their centers, the true ones, and the pairs that decide Dunn."""
    view = View.of(points, features)
    figure, axes = panels(len(runs), 3, (3.1, 3.1), top=0.6, header=0.4 if len(runs) > 1 else 0.6)
    keys = {"found center": key("black", **_FOUND)}
    for ax, run in zip(axes, runs, strict=True):
        rows, centers = shown_rows(run.labels), view(run.centers)
        _points(ax, view, points[rows], color_numbers(centers)[run.labels[rows]])
        if true_centers is not None:
            ax.plot(*view(true_centers).T, color="black", linestyle="", **_TRUE)
            keys["true center"] = key("black", **_TRUE)
        _crosses(ax, centers)
        if run.dunn_pairs:
            closest, farthest = (view(points[list(pair)]).T for pair in run.dunn_pairs)
            ax.plot(*farthest, color="black", **_FARTHEST)
            ax.plot(*closest, color="black", **_CLOSEST)
            keys["closest pair across clusters"] = key("black", **_CLOSEST)
            keys["farthest pair within one"] = key("black", **_FARTHEST)
        ax.set_title(run.title)
    add_legend(figure, keys)
    return figure


def numbered_clusters(
    views: Sequence[View], points: Floats, labels: Ints, centers: Floats, colors: Ints
) -> Figure:
    """One clustering, in a panel for each view."""
    size = (5.0, 4.2) if len(views) == 1 else (2.7, 2.5)
    figure, axes = panels(len(views), 3, size, top=0.2)
    k = len(centers)
    keys = {f"cluster {n}": key(COLORS[n], "o") for n in range(k) if k <= len(COLORS)}
    for ax, view in zip(axes, views, strict=True):
        _points(ax, view, points, colors[labels])
        if k > MAX_NUMBERED:
            _crosses(ax, view(centers))
            keys["center"] = key("black", **_FOUND)
            continue
        ring: dict[str, Any] = {"marker": "o", "markersize": 11, "mfc": "white", "mew": 0.8}
        ax.plot(*view(centers).T, color="black", linestyle="", **ring)
        keys["center"] = key("black", **ring)
        for number, (x, y) in enumerate(view(centers)):
            ax.text(x, y, str(number), ha="center", va="center_baseline", fontsize=7)
    add_legend(figure, keys)
    return figure


def _points(ax: Axes, view: View, points: Floats, colors: Ints) -> None:
    flat = view(points)
    if not view.basis[:, 1].any():
        flat[:, 1] = np.random.RandomState(0).uniform(-1, 1, len(flat))
        ax.set_yticks([])
    size = float(np.clip(80 / np.sqrt(len(flat)), 2, 6))
    # One artist for each colour is many times faster than a colour for each point.
    for color in np.argsort(-np.bincount(colors), kind="stable"):
        own = flat[colors == color].T
        ax.plot(*own, "o", color=COLORS[color], markersize=size, mew=0)
    ax.set(xlabel=view.names[0], ylabel=view.names[1])


def _crosses(ax: Axes, centers: Floats) -> None:
    look = _FOUND if len(centers) <= 100 else {**_FOUND, "markersize": 3, "mew": 0}
    ax.plot(*centers.T, color="black", linestyle="", **look)
