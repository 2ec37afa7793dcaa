"""Curves over k and over iterations, and the make-up of one clustering."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.report.figures.canvas import BAND, COLORS, add_legend, key, panels
from kmexp.report.text import short


def over_k(curves: Mapping[str, pd.Series], votes: Mapping[str, int], chosen: int) -> Figure:
    """A panel for each curve, which is indexed by k. `votes` is the k that some of them prefer."""
    figure, axes = panels(len(curves), 3, (2.7, 1.9), top=0.55)
    for ax, (title, curve) in zip(axes, curves.items(), strict=True):
        ax.axvline(chosen, color=BAND, linewidth=9, zorder=0)
        ax.plot(curve, "o-" if len(curve) <= 60 else "-", color=COLORS[0], markersize=3.5)
        if title in votes:
            ax.plot(votes[title], curve[votes[title]], "D", color=COLORS[5], markersize=7)
        ax.set(title=title, xlabel="k", xlim=_padded(curve.index.min(), curve.index.max()))
        ax.xaxis.set_major_locator(MaxNLocator(9, integer=True))
        ax.grid(axis="y")
    keys = {f"recommended: k = {chosen}": key(BAND, markersize=11)}
    add_legend(figure, keys | {"the index's vote": key(COLORS[5], "D")})
    return figure


def convergence(traces: Mapping[str, Sequence[pd.DataFrame]]) -> Figure:
    """A column for each titled group of runs. The first run of each is its best."""
    objectives = {"cost": "Sum of distances", "sse": "Sum of squared distances"}
    figure, axes = panels(2 * len(traces), max(len(traces), 2), (3.0, 1.9), left=0.9)
    for number, (title, (best, *others)) in enumerate(traces.items()):
        for ax, (objective, meaning) in zip(
            axes[number :: len(traces)], objectives.items(), strict=True
        ):
            lines = [run[["iteration", objective]].to_numpy() for run in others]
            ax.add_collection(LineCollection(lines, color="#BBBBBB", linewidth=0.8))
            marks = "o-" if len(best) <= 60 else "-"
            ax.plot(best["iteration"], best[objective], marks, color=COLORS[0], markersize=3.5)
            ax.set(title=short(title, 46), xlabel="Iteration", ylabel=meaning)
            ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    keys = {"best run": key(COLORS[0], "o", linestyle="-", markersize=3.5)}
    if any(len(runs) > 1 for runs in traces.values()):
        keys["other runs"] = key("#BBBBBB", "", linestyle="-")
    add_legend(figure, keys)
    return figure


def silhouette(labels: Ints, values: Floats, colors: Ints) -> Figure:
    """Each cluster's points, from the best placed to the worst."""
    clusters = np.unique(labels)
    figure, (ax,) = panels(1, 1, (5.2, float(np.clip(0.2 * len(clusters), 3, 6))), top=0.1)
    start, middles = 0.0, {}
    for cluster in clusters:
        own = np.sort(values[labels == cluster])[::-1]
        edges = np.linspace(0, len(own), min(len(own), 200) + 1).round().astype(int)
        steps = own[(edges[:-1] + edges[1:]) // 2]
        color = COLORS[colors[cluster]]
        ax.stairs(steps, start + edges, orientation="horizontal", fill=True, color=color)
        middles[start + len(own) / 2] = str(cluster)
        start += len(own) + 0.15 * len(values) / len(clusters)
    named: list[float] = []
    for middle in middles:  # small clusters' numbers would overprint each other
        if not named or middle - named[-1] > start / 45:
            named.append(middle)
    ax.set_yticks(named, [middles[middle] for middle in named])
    mean = ax.axvline(values.mean(), color="black", linestyle="--", linewidth=1)
    ax.set(xlabel="Silhouette of each point", ylabel="Cluster", ylim=(start, -0.01 * start))
    ax.set_xlim(min(values.min(), 0) - 0.03, 1)
    add_legend(figure, {f"mean: {values.mean():.3f}": mean})
    return figure


def profiles(scores: pd.DataFrame) -> Figure:
    """`scores` has a row for each cluster and a column for each feature, in standard deviations."""
    clusters, features = scores.shape
    names = [short(name) for name in scores.columns]
    size = (float(np.clip(0.5 * clusters, 2.5, 8)), max(0.27 * features, 0.8))
    left = 0.3 + 0.07 * max(map(len, names))
    figure, (ax,) = panels(1, 1, size, left=left, top=0.2, bottom=1.2, header=0)
    values = scores.to_numpy().T
    reach = float(np.clip(np.ceil(np.abs(values).max()), 1, 3))
    mesh = ax.pcolormesh(values, cmap=colormaps["RdBu_r"], vmin=-reach, vmax=reach)
    if clusters <= 20:
        for (row, column), score in np.ndenumerate(values):
            color = "white" if abs(score) > 0.6 * reach else "black"
            text = f"{score:+z.1f}".replace("-", "−")
            ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center", size=8)
    numbered = np.arange(0, clusters, -(-clusters // 25))
    ax.set_xticks(numbered + 0.5, map(str, numbered))
    ax.set_yticks(np.arange(features) + 0.5, names)
    ax.set(xlabel="Cluster", ylim=(features, 0), frame_on=False)
    ax.tick_params(length=0)
    bar = ax.inset_axes((0.5 - 1.2 / size[0], -0.7 / size[1], 2.4 / size[0], 0.12 / size[1]))
    meaning = "Standard deviations from the overall mean"
    figure.colorbar(mesh, cax=bar, orientation="horizontal", label=meaning, extend="both")
    return figure


def _padded(low: float, high: float) -> tuple[float, float]:
    pad = max(0.4, 0.04 * (high - low))
    return low - pad, high + pad
