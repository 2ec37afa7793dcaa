"""The make-up of one clustering: its rows on pairs of axes, its profiles and its silhouettes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.report.figures.canvas import COLORS, add_legend, panels
from kmexp.report.figures.scatter import colored_points, jitter
from kmexp.report.text import number, short

_MOST_NUMBERED = 60
_MOST_LARGE_NUMBERS = 20
_MOST_STEPS = 20  # distinct values of an axis, up to which its ties are spread out
_LOG_RANGE = 100  # a narrower range would leave a log axis with hardly a tick
_MOST_WRITTEN_OUT = 20  # clusters whose scores are printed in the cells of a profile


class Axis(NamedTuple):
    """One direction of a scatter plot."""

    name: str
    values: Floats  # of each row
    means: Floats  # of each cluster
    logged: bool = False
    has_unit: bool = True
    remark: str = ""  # follows the name, in brackets


def numbered_clusters(views: Sequence[Sequence[Axis]], labels: Ints, colors: Ints) -> Figure:
    """A panel for each view, which is two axes or one. `colors` has a number for each cluster."""
    height = 3.7 if len(views[0]) == 2 else float(np.clip(0.5 * len(colors), 1.5, 3.7))
    size = (5.4, height) if len(views) == 1 else (2.7, 2.5)
    figure, axes = panels(len(views), 3, size, top=0.15, header=0)
    # With one feature, each cluster gets a strip of its own.
    heights = 0.35 * jitter(len(labels)) - labels
    strips = Axis("", heights, -np.arange(len(colors), dtype=float), has_unit=False)
    for ax, view in zip(axes, views, strict=True):
        x, y, *_ = *map(_without_ties, view, (1, 2)), strips
        colored_points(ax, np.column_stack([x.values, y.values]), colors[labels])
        _mark_centers(ax, x.means, y.means, colors)
        for letter, axis, drawn in ("x", x, ax.xaxis), ("y", y, ax.yaxis):
            _label(ax, letter, axis, drawn)
    return figure


def _without_ties(axis: Axis, seed: int) -> Axis:
    """Ratings and counts take so few values that most rows would lie on top of each other."""
    steps = np.unique(axis.values[np.isfinite(axis.values)])
    if not axis.has_unit or not 1 < len(steps) <= min(_MOST_STEPS, len(axis.values) / 3):
        return axis
    offsets = 0.3 * np.diff(steps).min() * jitter(len(axis.values), seed)
    return axis._replace(values=axis.values + offsets, logged=False, remark="ties spread out")


def _mark_centers(ax: Axes, xs: Floats, ys: Floats, colors: Ints) -> None:
    if len(colors) > _MOST_NUMBERED:
        ax.plot(xs, ys, "X", color="black", markersize=4, mew=0)
        return
    size = 8 if len(colors) <= _MOST_LARGE_NUMBERS else 5.5
    look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": size}
    # Where two centers meet, the larger cluster's disc hides the other, and stays legible.
    for cluster in np.flatnonzero(np.isfinite(xs) & np.isfinite(ys)):
        x, y, layer = xs[cluster], ys[cluster], 4 - cluster / len(colors)
        ring = COLORS[colors[cluster]]
        ax.plot(x, y, "o", ms=1.7 * size, mfc="white", mec=ring, mew=size / 5, zorder=layer)
        ax.text(x, y, str(cluster), zorder=layer, **look)


def _label(ax: Axes, letter: str, axis: Axis, drawn: DrawnAxis) -> None:
    name, remark = short(axis.name, 40), axis.remark
    positive = axis.values[axis.values > 0]
    if axis.logged and len(positive) and positive.max() > _LOG_RANGE * positive.min():
        linear_up_to = positive.min()
        if (axis.values <= 0).any():  # these get a linear stretch, up to where amounts are common
            linear_up_to = 10 ** np.ceil(np.log10(np.quantile(positive, 0.01)))
        getattr(ax, f"set_{letter}scale")("symlog", linthresh=linear_up_to, linscale=0.5)
        drawn.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        drawn.set_minor_locator(NullLocator())
        remark = "log scale"
    if not axis.has_unit:
        drawn.set_major_locator(NullLocator())
    drawn.set_label_text(f"{name} ({remark})" if remark else name)


def silhouette(
    labels: Ints, values: Floats, sizes: Sequence[int], colors: Ints, noun: str
) -> Figure:
    """The silhouettes of some rows of each cluster, in a band as high as the cluster's size."""
    figure, (ax,) = panels(1, 1, (5.2, float(np.clip(0.2 * len(sizes), 3, 6))), top=0.1)
    start, total, middles = 0.0, 0.0, {}
    for cluster in np.unique(labels):
        own, size = np.sort(values[labels == cluster])[::-1], sizes[cluster]
        edges, color = np.linspace(start, start + size, len(own) + 1), COLORS[colors[cluster]]
        ax.stairs(own, edges, orientation="horizontal", fill=True, color=color)
        middles[start + size / 2] = str(cluster)
        total += own.mean() * size
        start += size + 0.15 * sum(sizes) / len(sizes)
    named: list[float] = []
    for middle in middles:  # small clusters' numbers would overprint each other
        if not named or middle - named[-1] > start / 45:
            named.append(middle)
    ax.set_yticks(named, [middles[middle] for middle in named])
    mean = total / sum(sizes)
    line = ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    ax.set(xlabel="Silhouette of each row", ylabel=noun.capitalize(), ylim=(start, -0.01 * start))
    ax.set_xlim(min(values.min(), 0) - 0.03, 1)
    add_legend(figure, {f"mean: {mean:.2f}": line})
    return figure


def profiles(scores: Floats, names: Sequence[str], noun: str) -> Figure:
    """`scores` has a row for each cluster and a column for each feature, in standard deviations."""
    clusters, features = scores.shape
    names = [short(name) for name in names]
    size = (float(np.clip(0.5 * clusters, 2.5, 8)), max(0.27 * features, 0.8))
    left = 0.3 + 0.07 * max(map(len, names))
    figure, (ax,) = panels(1, 1, size, left=left, top=0.2, bottom=1.2, header=0)
    values = scores.T
    reach = float(np.clip(np.ceil(np.abs(values).max()), 1, 3))
    mesh = ax.pcolormesh(values, cmap=colormaps["RdBu_r"], vmin=-reach, vmax=reach)
    if clusters <= _MOST_WRITTEN_OUT:
        for (row, column), score in np.ndenumerate(values):
            color = "white" if abs(score) > 0.6 * reach else "black"
            text = f"{score:+z.1f}".replace("-", "−")
            ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center", size=8)
    numbered = np.arange(0, clusters, -(-clusters // 25))
    ax.set_xticks(numbered + 0.5, map(str, numbered))
    ax.set_yticks(np.arange(features) + 0.5, names)
    ax.set(xlabel=noun.capitalize(), ylim=(features, 0), frame_on=False)
    ax.tick_params(length=0)
    bar = ax.inset_axes((0.5 - 1.2 / size[0], -0.7 / size[1], 2.4 / size[0], 0.12 / size[1]))
    meaning = "Standard deviations from the overall mean"
    steps = np.linspace(-reach, reach, 25)  # a smooth bar would be a bitmap, even in a vector file
    figure.colorbar(
        mesh, bar, orientation="horizontal", label=meaning, boundaries=steps, ticks=steps[::12]
    )
    return figure
