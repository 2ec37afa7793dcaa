"""Rankings: shares with their intervals, and grids of annotated cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kmexp.report.figures.canvas import COLORS, panels
from kmexp.report.text import percent, short

ROW = 0.25  # inches


def share_bars(labels: Sequence[str], table: pd.DataFrame, meaning: str) -> Figure:
    """`table` has the columns share, low and high."""
    figure, (ax,) = _ranking(labels, 1, 4.6)
    _shares(ax, table, meaning)
    return figure


def index_league(table: pd.DataFrame) -> Figure:
    figure, (left, right) = _ranking(list(table["index"]), 2, 3.4)
    _shares(left, table, "Picks the true k")
    rho = table["rho_ari"]
    bars = right.barh(range(len(table)), rho.fillna(0), color=COLORS[1], height=0.7)
    right.bar_label(bars, ["" if np.isnan(r) else f"{r:.2f}" for r in rho], padding=3, fontsize=8)
    right.axvline(0, color="black", linewidth=0.8)
    right.set(xlim=(np.fmin(rho.min() - 0.25, 0), 1.1), xlabel="Mean Spearman's ρ with ARI")
    right.grid(axis="x")
    return figure


def share_grid(shares: pd.DataFrame, title: str) -> Figure:
    """A shaded and numbered cell for each share in the table."""
    names = [short(name, 18) for name in shares.columns]
    slanted = max(map(len, names)) > 6
    figure, (ax,) = panels(
        1,
        1,
        (max(0.6 * len(names), 3), ROW * len(shares)),
        left=_margin(list(shares.index)),
        bottom=0.3 + 0.05 * max(map(len, names)) if slanted else 0.35,
        header=0.05,
    )
    values = shares.to_numpy(dtype=float)
    ax.pcolormesh(values, cmap=colormaps["Blues"], vmin=0, vmax=1.15, edgecolors="white")
    for (row, column), share in np.ndenumerate(values):
        text = "–" if np.isnan(share) else percent(share)
        color = "white" if share > 0.65 else "black"
        ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center", fontsize=8)
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ax.set_xticks(np.arange(len(names)) + 0.5, names, **slant)
    ax.set_yticks(np.arange(len(shares)) + 0.5, list(shares.index))
    ax.set(title=title, ylim=(len(shares), 0), frame_on=False)
    ax.tick_params(length=0)
    return figure


def _margin(labels: Sequence[str]) -> float:
    return 0.3 + 0.064 * max(map(len, labels))


def _ranking(labels: Sequence[str], count: int, width: float) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each label."""
    size = (width, ROW * len(labels) + 0.1)
    figure, axes = panels(count, count, size, left=_margin(labels), top=0.15, header=0)
    for ax in axes:
        ax.set_yticks(range(len(labels)), labels)
        ax.set_ylim(len(labels) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
    return figure, axes


def _shares(ax: Axes, table: pd.DataFrame, meaning: str) -> None:
    rows = np.arange(len(table))
    ax.barh(rows, table["share"], color=COLORS[4], height=0.7)
    ax.hlines(rows, table["low"], table["high"], "black", linewidth=1.2)
    for row, share in enumerate(table["share"]):
        ax.text(1.13, row, percent(share), ha="right", va="center", fontsize=8)
    ax.set(xlim=(0, 1.13), xticks=np.linspace(0, 1, 5), xlabel=f"{meaning}, with 95% interval")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x")
