"""Box plots of an index by data set, metric and k."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from kmexp.report.figures.canvas import BAND, COLORS, add_legend, key, panels
from kmexp.report.text import short


def box_plots(
    runs: pd.DataFrame, along: str, index: str, title: str, true_k: Mapping[str, int | None]
) -> Figure:
    """Draw a panel for each data set, with the factor `along` on its horizontal axis.

    Every run must have a value in the column `index`, whose axis is labelled `title`.
    """
    colors = dict(zip(runs["metric"].unique(), COLORS, strict=False))
    keys = {metric: key(color, markersize=8) for metric, color in colors.items()}
    by_set = runs.groupby("dataset", sort=False)
    wide = len(by_set) == 1 or by_set[along].nunique().max() * len(colors) > 40
    figure, axes = panels(len(by_set), 1 if wide else 2, (8.5 if wide else 4.1, 2.4))
    values = runs[index]
    skewed = values.min() > 0 and values.max() > 30 * values.min()
    for ax, (name, rows) in zip(axes, by_set, strict=True):
        levels = pd.Index(np.unique(rows["k"]) if along == "k" else rows[along].unique())
        width = 0.8 / len(colors)
        for slot, (metric, color) in enumerate(colors.items()):
            own = rows[rows["metric"] == metric]
            places = levels.get_indexer(pd.Index(own[along])) - 0.4 + (slot + 0.5) * width
            _boxes(ax, places, own[index], min(0.42 * width, 0.2), color)
        for place in np.flatnonzero(levels == true_k[str(name)]) if along == "k" else ():
            ax.axvspan(place - 0.5, place + 0.5, color=BAND, zorder=0, linewidth=0)
            keys["true k"] = key(BAND, markersize=11)
        step = -(-len(levels) // 20)
        ax.set_xticks(range(0, len(levels), step), map(str, levels[::step]))
        ax.set(title=short(str(name)), xlabel=along, ylabel=title, xlim=(-0.6, len(levels) - 0.4))
        ax.grid(axis="y")
        if skewed:
            ax.set(yscale="log", ylim=(values.min() / 1.3, values.max() * 1.3))
            ax.set_ylabel(f"{title} (log scale)")
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_formatter(NullFormatter())
            ax.tick_params(which="minor", left=False)
    add_legend(figure, keys)
    return figure


def _boxes(ax: Axes, places: np.ndarray, values: pd.Series, half: float, color: str) -> None:
    """Draw Tukey's boxes as five artists in all, where `Axes.boxplot` makes six for each box."""
    by_place = values.groupby(places)
    low, middle, high = (by_place.quantile(share) for share in (0.25, 0.5, 0.75))
    reach = 1.5 * (high - low)
    inside = values.between((low - reach)[places].to_numpy(), (high + reach)[places].to_numpy())
    # Between two runs, quartiles are interpolated and may lie beyond the last run in reach.
    whiskers = values.where(inside).groupby(places)
    x = low.index.to_numpy()
    ax.vlines(x, np.fmin(whiskers.min(), low), np.fmax(whiskers.max(), high), color, linewidth=1)
    corners = np.array([[x - half, low], [x + half, low], [x + half, high], [x - half, high]])
    ax.add_collection(PolyCollection(list(corners.transpose(2, 0, 1)), color=color, zorder=2))
    ax.hlines(middle, x - half, x + half, color, linewidth=3.5)  # so that a flat box shows too
    ax.hlines(middle, x - half, x + half, "black", linewidth=1.1)
    ax.plot(places[~inside], values[~inside], "o", color=color, markersize=2.5, markeredgewidth=0)
