"""Drawing rankings: shares with their intervals, mean ranks, and grids of shaded cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kmexp.report.figures.canvas import BAND, COLORS, panels
from kmexp.report.text import percent, short

ROW = 0.22  # inches


def share_bars(labels: Sequence[str], table: pd.DataFrame, meaning: str) -> Figure:
    """Draw a bar for each label, from the columns share, low and high of `table`."""
    figure, [[ax]] = _ranking(labels, 1, 1, 4.6)
    _label_rows([ax], labels)
    _shares(ax, table, meaning)
    return figure


def index_league(leagues: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw a row of panels for each league: its shares, and its mean ranks if it has them."""
    first = next(iter(leagues.values()))
    ranked = bool(first["mean_rank"].notna().any())
    figure, axes = _ranking(list(first.index), len(leagues), 1 + ranked, 3.4)
    for (title, league), row in zip(leagues.items(), axes, strict=True):
        _label_rows(row, list(league.index))
        _shares(row[0], league, "Picks the true k")
        row[0].set_title(f"On {title}")
        if ranked:
            _mean_ranks(row[1], league)
    return figure


def share_grid(shares: pd.DataFrame, title: str) -> Figure:
    """Draw a shaded and numbered cell for each share in the table."""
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


def _ranking(
    labels: Sequence[str], rows: int, columns: int, width: float
) -> tuple[Figure, list[list[Axes]]]:
    """Make rows of panels that have room for a line for each label."""
    size = (width, ROW * len(labels) + 0.1)
    figure, axes = panels(rows * columns, columns, size, left=_margin(labels), header=0)
    return figure, [axes[first : first + columns] for first in range(0, len(axes), columns)]


def _label_rows(axes: Sequence[Axes], labels: Sequence[str]) -> None:
    for ax in axes:
        ax.set_yticks(range(len(labels)), labels)
        ax.set_ylim(len(labels) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)


def _mean_ranks(ax: Axes, league: pd.DataFrame) -> None:
    ranks = league["mean_rank"]
    reach = ranks.min() + league["critical_difference"].max()
    ax.axvspan(ranks.min(), reach, color=BAND, linewidth=0, zorder=0)
    ax.plot(ranks, range(len(league)), "o", color=COLORS[5])
    ax.set(xlim=(0.8, len(league) + 0.2), xlabel="Mean rank by the ARI of its pick (1 is best)")
    ax.locator_params(axis="x", integer=True)
    ax.grid(axis="y")


def _shares(ax: Axes, table: pd.DataFrame, meaning: str) -> None:
    rows = np.arange(len(table))
    ax.barh(rows, table["share"], color=COLORS[4], height=0.7)
    ax.hlines(rows, table["low"], table["high"], "black", linewidth=1.2)
    for row, share in enumerate(table["share"]):
        ax.text(1.13, row, percent(share), ha="right", va="center", fontsize=8)
    ax.set(xlim=(0, 1.13), xticks=np.linspace(0, 1, 5), xlabel=f"{meaning}, with 95% interval")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x")
