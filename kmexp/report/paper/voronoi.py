"""The paper's Figure 2: how each metric divides the plane."""

from kmexp.core.geometry.metrics import METRICS
from kmexp.report.blocks import Picture, Section
from kmexp.report.paper import grid
from kmexp.report.paper.figures import voronoi
from kmexp.study.results import Results


def section(_: Results) -> Section:
    """Draw the cells of the paper's four metrics, which do not depend on the study."""
    distances = {name: METRICS[name].pairwise for name in grid.METRICS}
    caption = (
        "The same sites under each metric, as in the paper's Figure 2. Darker shades lie farther "
        "from the nearest site. Canberra's distances grow towards the axes, so its cells depend on "
        "the origin."
    )
    return Section(blocks=[Picture("voronoi", caption, lambda: voronoi(distances))])
