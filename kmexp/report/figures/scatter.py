"""Runs as scatter plots, and the pieces that all scatter plots share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.report.figures.canvas import COLORS, LIKENESS, add_legend, key, panels
from kmexp.report.text import short
from kmexp.selection.for_figures import Plane, principal_plane, rows_to_draw

MAX_POINTS = 6_000
_JITTER_NAME = "spread at random, to be seen"
_MOST_LARGE_CROSSES = 100
_FOUND: dict[str, Any] = {"marker": "X", "markersize": 6, "mec": "white", "mew": 0.5}
_FOUND_AMONG_MANY: dict[str, Any] = {**_FOUND, "markersize": 3, "mew": 0}
_TRUE: dict[str, Any] = {"marker": "D", "markersize": 6.5, "mfc": "white", "mew": 0.8}
_CLOSEST: dict[str, Any] = {"marker": "o", "markersize": 15, "mfc": "none", "mew": 1.6}
_FARTHEST: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linestyle": "-", "linewidth": 1.4}


@dataclass(frozen=True, eq=False)
class View:
    """A flat picture of points: the features themselves, or two principal components."""

    names: tuple[str, str]
    plane: Plane

    @classmethod
    def of(cls, points: Floats, features: Sequence[str]) -> "View":
        """The view that shows most of `points`."""
        if plane := principal_plane(points):
            first, second = component_names(plane.variances)
            return cls((first, second), plane)
        first, second, *_ = *map(short, features), _JITTER_NAME
        width = len(features)
        return cls((first, second), Plane(np.zeros(width), np.eye(width, 2), np.empty(0)))

    def __call__(self, points: Floats) -> Floats:
        return self.plane.project(points)


@dataclass(frozen=True, eq=False)
class Marked:
    """One run, with what is marked on it."""

    title: str
    labels: Ints
    centers: Floats
    dunn_pairs: tuple[tuple[int, int], tuple[int, int]] | None


def component_names(variances: Iterable[float]) -> list[str]:
    """The axis labels of principal components that hold these shares of the variance."""
    return [f"component {n} ({share:.0%} of variance)" for n, share in enumerate(variances, 1)]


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
        rows, centers = rows_to_draw(run.labels, MAX_POINTS), view(run.centers)
        flat = view(points[rows])
        if len(features) == 1:
            flat[:, 1] = jitter(len(flat))
            ax.set_yticks([])
        colored_points(ax, flat, color_numbers(centers)[run.labels[rows]])
        if true_centers is not None:
            ax.plot(*view(true_centers).T, color="black", linestyle="", **_TRUE)
            keys["true center"] = key("black", **_TRUE)
        cross = _FOUND if len(centers) <= _MOST_LARGE_CROSSES else _FOUND_AMONG_MANY
        ax.plot(*centers.T, color="black", linestyle="", **cross)
        if run.dunn_pairs:
            closest, farthest = (view(points[list(pair)]).T for pair in run.dunn_pairs)
            ax.plot(*farthest, color="black", **_FARTHEST)
            ax.plot(*closest, color="black", **_CLOSEST)
            keys["closest pair across clusters"] = key("black", **_CLOSEST)
            keys["farthest pair within one"] = key("black", **_FARTHEST)
        ax.set(title=run.title, xlabel=view.names[0], ylabel=view.names[1])
    add_legend(figure, keys)
    return figure


def colored_points(ax: Axes, flat: Floats, colors: Ints) -> None:
    """Draw points of shape (rows, 2), each in the colour of that number."""
    size = float(np.clip(80 / np.sqrt(len(flat)), 2, 6))
    # One artist for each colour is many times faster than a colour for each point.
    for color in np.argsort(-np.bincount(colors), kind="stable"):
        ax.plot(*flat[colors == color].T, "o", color=COLORS[color], markersize=size, mew=0)


def jitter(count: int, seed: int = 0) -> Floats:
    """Seeded offsets between −1 and 1, for points that would otherwise hide each other."""
    return np.random.RandomState(seed).uniform(-1, 1, count)
