"""The figures' common look, layout and file formats."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from PIL import Image

# Okabe and Ito's colours, then two of Paul Tol's: all safe for colour-blind readers.
COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#999999", "#332288", "#DDCC33"),
)
# How alike two colours look: blues, yellows and reds, and those that red–green blindness greys.
_FAMILIES = np.array([0, 1, 2, 2, 0, 1, 2, 0, 1])
LIKENESS = 0.9 * np.eye(len(COLORS)) + 0.1 * np.equal.outer(_FAMILIES, _FAMILIES)
BAND = "#E8E8E8"
DPI = 130
# DejaVu Sans comes with Matplotlib. The others add East Asian, Indian and Thai letters on Linux,
# Windows and macOS, where they are installed.
_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Arial Unicode MS"),
)
_STYLE: dict[str, Any] = {
    "font.family": sorted(set(_FONTS).intersection(fontManager.get_font_names()), key=_FONTS.index),
    "font.size": 9,
    "text.parse_math": False,  # a column may be called "$a$"
    "axes.titlesize": 9.5,
    "axes.titlepad": 11,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": "#DDDDDD",
    "legend.frameon": False,
    "svg.hashsalt": "kmexp",
    "pdf.fonttype": 42,
}


class NotebookFigure(Figure):
    """A figure that a notebook displays even if pyplot has never chosen a backend."""

    def _repr_png_(self) -> bytes:
        return render(lambda: self, "png")


def panels(
    count: int,
    columns: int,
    size: tuple[float, float],
    *,
    left: float = 0.85,
    top: float = 0.4,
    bottom: float = 0.55,
    header: float = 0.4,
) -> tuple[Figure, list[Axes]]:
    """`count` axes of `size`, each with margins, below a header for a legend. All in inches.

    Fixed margins spare the layout engines, which would draw everything twice.
    """
    columns = math.ceil(count / math.ceil(count / columns))  # rows as even as can be
    cell_width, cell_height = left + size[0] + 0.1, top + size[1] + bottom
    width = max(columns * cell_width + 0.15, 6.5)
    height = header + math.ceil(count / columns) * cell_height
    inset = (width - 0.15 - columns * cell_width) / 2
    figure = NotebookFigure((width, height), dpi=DPI)
    axes = []
    for number in range(count):
        row, column = divmod(number, columns)
        x, y = (
            inset + column * cell_width + left,
            height - header - (row + 1) * cell_height + bottom,
        )
        axes.append(figure.add_axes((x / width, y / height, size[0] / width, size[1] / height)))
        axes[-1].locator_params(nbins=5)
    return figure, axes


def key(color: str, marker: str = "s", **look: Any) -> Line2D:
    """A legend's symbol."""
    return Line2D([], [], color=color, marker=marker, **{"linestyle": "", **look})


def add_legend(figure: Figure, keys: Mapping[str, Artist]) -> None:
    """Put the labelled symbols in the figure's header, in as few rows as its width allows."""
    fitting = int(figure.get_figwidth() / (0.5 + 0.065 * np.mean([len(label) for label in keys])))
    figure.legend(
        keys.values(),
        keys.keys(),
        loc="upper center",
        ncols=math.ceil(len(keys) / math.ceil(len(keys) / fitting)),
        columnspacing=1.2,
        handletextpad=0.4,
    )


def render(draw: Callable[[], Figure], file_format: str) -> bytes:
    """A figure's file. It is the same bytes every time, whatever the user's Matplotlib settings."""
    output = BytesIO()
    with _our_style():
        figure = draw()
        if file_format == "png":
            _save_with_palette(figure, output)
        else:
            undated = {"CreationDate" if file_format == "pdf" else "Date": None}
            figure.savefig(output, format=file_format, dpi=300, metadata=undated)
    return output.getvalue()


def finished(draw: Callable[[], Figure]) -> Figure:
    """A figure to hand to a user. It keeps our look when drawn later under their settings."""
    with _our_style():
        figure = draw()
        figure.draw_without_rendering()  # ticks take their look when they are first drawn
    return figure


@contextmanager
def _our_style() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _save_with_palette(figure: Figure, output: BytesIO) -> None:
    """256 colours look the same here, in a third of the bytes."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) >= 250] = 255  # averaging has turned the paper a faint grey
    image.putpalette(palette.ravel().tolist())
    image.save(output, "png", dpi=(DPI, DPI))
