"""The cells that each metric draws around the same sites."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure

from kmexp.core.engine.arrays import Floats
from kmexp.report.figures.canvas import COLORS, DPI, add_legend, key, panels

# Steps of the golden ratio spread the sites evenly, with no two on one axis.
_SITES = 0.06 + 0.9 * (np.arange(1, 11)[:, None] * [0.0917, 0.618] % 1)
_SIDE = 2.3  # inches
_PIXELS = round(_SIDE * DPI)  # one to one, so that borders are even
_BANDS = 10


def voronoi(distances: Mapping[str, Callable[[Floats, Floats], Floats]]) -> Figure:
    """A panel for each metric, given as the function that measures all pairs."""
    figure, axes = panels(len(distances), 4, (_SIDE, _SIDE), left=0.5, top=0.3, bottom=1.0)
    steps = (np.arange(_PIXELS) + 0.5) / _PIXELS
    pixels = np.column_stack([axis.ravel() for axis in np.meshgrid(steps, steps)])
    for ax, (name, pairwise) in zip(axes, distances.items(), strict=True):
        table = pairwise(pixels, _SITES).reshape(_PIXELS, _PIXELS, -1)
        distance, cell = table.min(axis=2), table.argmin(axis=2)
        border = (np.diff(cell, axis=0, append=cell[-1:]) != 0) | (
            np.diff(cell, axis=1, append=cell[:, -1:]) != 0
        )
        # Canberra soars along the axes, and would leave no shades for the rest.
        top = np.ceil(np.quantile(distance, 0.97) * 10) / 10
        image = ax.imshow(
            np.ma.masked_array(distance, border),
            cmap=colormaps["GnBu"].with_extremes(bad="black"),
            norm=BoundaryNorm(np.linspace(0, top, _BANDS + 1), 256, extend="max"),
            extent=(0, 1, 0, 1),
            origin="lower",
            interpolation="none",
        )
        ax.plot(*_SITES.T, "o", color=COLORS[5], markersize=5, mec="black", mew=0.6)
        ax.set(title=name, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        ax.spines[:].set_visible(True)
        figure.colorbar(
            image,
            cax=ax.inset_axes((0, -0.2, 1, 0.05)),
            orientation="horizontal",
            ticks=[0, top / 2, top],
            label="distance to the nearest site",
        ).minorticks_off()
    border_key = key("black", "", linestyle="-", linewidth=0.8)
    add_legend(figure, {"site": key(COLORS[5], "o", mec="black"), "border of a cell": border_key})
    return figure
