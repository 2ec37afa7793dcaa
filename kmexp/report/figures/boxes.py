"""Box plots of an index by data set, metric and k."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from kmexp.core.engine.arrays import Floats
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
    # One log axis for all panels would flatten the boxes of sets with different scales.
    alike = by_set[index].min().max() <= by_set[index].max().min()
    for ax, (name, rows) in zip(axes, by_set, strict=True):
        levels = pd.Index(np.unique(rows["k"]) if along == "k" else rows[along].unique())
        width = 0.8 / len(colors)
        slots = pd.Index(colors).get_indexer(pd.Index(rows["metric"]))
        places = levels.get_indexer(pd.Index(rows[along])) - 0.4 + (slots + 0.5) * width
        _boxes(ax, places, rows[index], rows["metric"].map(colors), min(0.42 * width, 0.2))
        for place in np.flatnonzero(levels == true_k[str(name)]) if along == "k" else ():
            ax.axvspan(place - 0.5, place + 0.5, color=BAND, zorder=0, linewidth=0)
            keys["true k"] = key(BAND, markersize=11)
        step = -(-len(levels) // 20)
        ax.set_xticks(range(0, len(levels), step), map(str, levels[::step]))
        ax.set(title=short(str(name)), xlabel=along, ylabel=title, xlim=(-0.6, len(levels) - 0.4))
        ax.grid(axis="y")
        values = (runs if alike else rows)[index]
        if 0 < 30 * values.min() < values.max():
            ax.set(yscale="log", ylim=(values.min() / 1.3, values.max() * 1.3))
            ax.set_ylabel(f"{title} (log scale)")
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_locator(NullLocator())
    add_legend(figure, keys)
    return figure


def _boxes(ax: Axes, places: Floats, values: pd.Series, colors: pd.Series, half: float) -> None:
    """Draw a Tukey box at each place, with a few artists where `Axes.boxplot` makes six a box."""
    by_place = values.groupby(places)
    color = list(colors.groupby(places).first())
    low, middle, high = (by_place.quantile(share) for share in (0.25, 0.5, 0.75))
    reach = 1.5 * (high - low)
    floor, ceiling = (limit.reindex(places).to_numpy() for limit in (low - reach, high + reach))
    inside = values.between(floor, ceiling)
    # Between two runs, quartiles are interpolated and may lie beyond the last run in reach.
    whiskers = values.where(inside).groupby(places)
    x = low.index.to_numpy()
    ax.vlines(x, np.fmin(whiskers.min(), low), np.fmax(whiskers.max(), high), color, linewidth=1)
    corners = np.array([[x - half, low], [x + half, low], [x + half, high], [x - half, high]])
    ax.add_collection(PolyCollection(list(corners.transpose(2, 0, 1)), color=color, zorder=2))
    ax.hlines(middle, x - half, x + half, color, linewidth=3.5)  # so that a flat box shows too
    ax.hlines(middle, x - half, x + half, "black", linewidth=1.1)
    ax.scatter(places[~inside], values[~inside], 6, list(colors[~inside]), linewidths=0, zorder=2)
