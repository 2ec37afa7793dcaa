"""A compact description of one clustering, from which its summary, report and figures are made.

It is stored as JSON, and needs nothing else of the table. A missing number is None or NaN.
"""

from msgspec import Struct

Row = list[float | None]


class Breakdown(Struct, frozen=True):
    """How the values of one text column divide among the clusters."""

    column: str
    levels: tuple[str, ...]  # the most common values, by falling count
    counts: list[list[int]]  # [cluster, level], with a last entry for all the rarer values
    rarer: int  # how many rarer values there are


class WildRow(Struct, frozen=True):
    """A row that was kept out of the fit, with its most extreme value."""

    name: str
    place: str  # such as "line 8"
    cluster: int
    feature: int
    value: float


class Sample(Struct, frozen=True):
    """The rows that figures draw. Even the smallest cluster has some among them."""

    labels: list[int]
    features: list[int]  # the few features that together show the clusters apart best
    values: list[Row]  # [one of those features, row], in the table's units
    components: list[list[float]]  # [the first two principal components, row]; may be empty
    variances: list[float]  # the share of the variance that each component holds
    silhouettes: list[float]  # for each row; empty where they are undefined


class Profile(Struct, frozen=True, kw_only=True):
    """What each cluster is like. Averages are in the table's units, and leave out wild rows."""

    name: str  # of the table
    metric: str
    features: tuple[str, ...]  # the numeric ones
    sizes: list[int]  # the rows of each cluster, wild ones included
    means: list[Row]  # [cluster, feature]
    overall: Row  # each feature's mean over all clusters
    deviations: Row  # each feature's standard deviation over all clusters
    scores: list[list[float]]  # [cluster, feature]: the mean less the overall one, in deviations
    telling: list[int]  # the features, from the one that differs most by cluster to the least
    sample: Sample
    logged: tuple[str, ...] = ()  # the features that were clustered on a log scale
    breakdowns: tuple[Breakdown, ...] = ()
    classes: Breakdown | None = None  # the true classes, if they were given
    named_by: str | None = None  # the column that names the rows, if one does
    typical: list[list[str]] = []  # for each cluster, the names of the rows nearest its center
    wild: tuple[WildRow, ...] = ()  # the most extreme of the wild rows
    wild_count: int = 0

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def shares(self) -> list[float]:
        total = sum(self.sizes)
        return [size / total for size in self.sizes]
