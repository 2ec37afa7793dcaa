"""Drawing the paper's Figures 2 and 5."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.report.figures.canvas import COLORS, add_legend, key, panels
from kmexp.report.figures.scatter import Marked, marked_runs

# Steps of the golden ratio spread the sites evenly, with no two on one axis.
_SITES = 0.06 + 0.9 * (np.arange(1, 11)[:, None] * [0.0917, 0.618] % 1)
_STEPS = np.linspace(0.001, 1, 200)
_BANDS = 10
_OUTLIER: dict[str, Any] = {"marker": "s", "markersize": 6, "mfc": "none", "mew": 0.8}


def voronoi(distances: Mapping[str, Callable[[Floats, Floats], Floats]]) -> Figure:
    """Draw a panel for each metric, which is given as the function that measures all pairs."""
    figure, axes = panels(len(distances), 4, (2.3, 2.3), left=0.3, top=0.3, bottom=0.35)
    x, y = np.meshgrid(_STEPS, _STEPS)
    for ax, (name, pairwise) in zip(axes, distances.items(), strict=True):
        to_sites = pairwise(np.column_stack([x.ravel(), y.ravel()]), _SITES).T.reshape(-1, *x.shape)
        nearest = to_sites.min(axis=0)
        # Canberra soars along the axes, and would leave no shades for the rest.
        bands = np.linspace(0, np.quantile(nearest, 0.97), _BANDS + 1)
        ax.contourf(x, y, nearest, bands, cmap="GnBu", extend="max")
        ax.add_collection(LineCollection(_borders(to_sites), colors="black", linewidths=0.6))
        ax.plot(*_SITES.T, "o", color=COLORS[5], markersize=5, mec="black", mew=0.6)
        ax.set(title=name, xticks=[0, 1], yticks=[0, 1])
        ax.spines[:].set_visible(True)
    border_key = key("black", "", linestyle="-", linewidth=0.8)
    add_legend(figure, {"site": key(COLORS[5], "o", mec="black"), "border of a cell": border_key})
    return figure


def _borders(to_sites: Floats) -> list[Any]:
    """Trace each site's cell. `Axes.contour` would take longer than the rest of the figure."""
    leads = (np.delete(to_sites, site, 0).min(axis=0) - own for site, own in enumerate(to_sites))
    return [line for lead in leads for line in contour_generator(_STEPS, _STEPS, lead).lines(0)]


def with_outliers(
    points: Floats, features: Sequence[str], run: Marked, true_centers: Floats, outliers: Ints
) -> Figure:
    """Draw a run in two features with these rows marked, whole and around Dunn's two pairs."""
    close_up = replace(run, title="The box, enlarged")
    figure = marked_runs(points, features, [run, close_up], true_centers)
    whole, enlarged = figure.axes
    for ax in whole, enlarged:
        ax.plot(*points[outliers].T, color="black", linestyle="", **_OUTLIER)
    deciding = points[np.ravel(run.dunn_pairs or ())]
    side = 1.3 * np.ptp(deciding, axis=0).max()
    left, bottom = deciding.min(axis=0) - 0.08 * side
    whole.add_patch(Rectangle((left, bottom), side, side, fill=False, color="grey"))
    enlarged.set(xlim=(left, left + side), ylim=(bottom, bottom + side))
    legend = figure.legends.pop()
    keys = {
        text.get_text(): symbol
        for text, symbol in zip(legend.get_texts(), legend.legend_handles, strict=True)
        if symbol is not None
    }
    add_legend(figure, keys | {"outlier": key("black", **_OUTLIER)})
    return figure
