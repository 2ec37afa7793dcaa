"""Curves over k and over iterations."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kmexp.report.figures.canvas import BAND, COLORS, add_legend, key, panels
from kmexp.report.text import short

if TYPE_CHECKING:
    import pandas as pd

_MOST_MARKED = 60  # points on a curve


def over_k(ks: Sequence[int], curves: Mapping[str, Sequence[float | None]], chosen: int) -> Figure:
    """A panel for each titled curve, which has a value or None for each k."""
    figure, axes = panels(len(curves), 2, (2.7, 1.8), left=0.75, header=0)
    for ax, (title, values) in zip(axes, curves.items(), strict=True):
        ax.axvline(chosen, color=BAND, linewidth=9, zorder=0)
        marks = "o-" if len(ks) <= _MOST_MARKED else "-"
        ax.plot(ks, np.array(values, float), marks, color=COLORS[0], markersize=3.5)
        ax.set(title=title, xlabel="k", xlim=_padded(min(ks), max(ks)))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def convergence(traces: Mapping[str, Sequence["pd.DataFrame"]]) -> Figure:
    """A column for each titled group of runs. The first run of each is its best."""
    objectives = {"cost": "Sum of distances", "sse": "Sum of squared distances"}
    figure, axes = panels(2 * len(traces), max(len(traces), 2), (3.0, 1.9), left=0.9)
    for number, (title, (best, *others)) in enumerate(traces.items()):
        for ax, (objective, meaning) in zip(
            axes[number :: len(traces)], objectives.items(), strict=True
        ):
            lines = [run[["iteration", objective]].to_numpy() for run in others]
            ax.add_collection(LineCollection(lines, color="#BBBBBB", linewidth=0.8))
            marks = "o-" if len(best) <= _MOST_MARKED else "-"
            ax.plot(best["iteration"], best[objective], marks, color=COLORS[0], markersize=3.5)
            ax.set(title=short(title, 46), xlabel="Iteration", ylabel=meaning)
            ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    keys = {"best run": key(COLORS[0], "o", linestyle="-", markersize=3.5)}
    if any(len(runs) > 1 for runs in traces.values()):
        keys["other runs"] = key("#BBBBBB", "", linestyle="-")
    add_legend(figure, keys)
    return figure


def _padded(low: float, high: float) -> tuple[float, float]:
    pad = max(0.4, 0.04 * (high - low))
    return low - pad, high + pad
