"""The paper's Figure 2: how each metric divides the plane."""

from kmexp.core.geometry.metrics import METRICS
from kmexp.report.blocks import Picture, Section
from kmexp.report.figures.voronoi import voronoi
from kmexp.study.results import Results


def section(_: Results | None = None) -> Section:
    """The same for every study. Metrics that compare only directions have no such cells."""
    distances = {name: metric.pairwise for name, metric in METRICS.items() if not metric.profile}
    caption = (
        "The same sites under each metric, shaded by the distance to the nearest one: the paper's "
        "Figure 2. Canberra's distances grow towards the axes, so its cells depend on the origin."
    )
    return Section(blocks=[Picture("voronoi", caption, lambda: voronoi(distances))])
