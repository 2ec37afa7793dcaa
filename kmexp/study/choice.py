"""choice.json: the clustering that `kmexp fit` recommends, and the evidence for it."""

from msgspec import Struct


class Candidate(Struct, frozen=True):
    """The lowest-cost run at one k."""

    k: int
    run: int
    sse: float
    cost: float
    indices: dict[str, float | None]  # None where undefined
    stability: float | None  # mean ARI with fits to resamples; None if no resample could be fitted


class Structure(Struct, frozen=True):
    """The data beside noise, at the first k where they beat it, or else come closest."""

    clustered: bool
    k: int
    tighter_by: float  # the share by which the data's SSE lies below the references' mean
    deviations: float  # the same gap, in standard deviations of the references


class Choice(Struct, frozen=True, kw_only=True):
    k: int
    run: int
    decided_by: str = "calinski_harabasz"  # or the silhouette, for data that lie along a line
    candidates: tuple[Candidate, ...]  # by rising k
    votes: dict[str, int]  # each index's best k; empty if there was one k only
    structure: Structure | None  # None if the rows are too few to tell
    agreement: dict[str, float]  # the chosen run's scores against true classes, if any
    estimated: tuple[str, ...]  # the indices that were estimated on `config.sample` rows
    warnings: tuple[str, ...]  # sentences: no real clusters, k at an edge, a dominant column
    notes: tuple[str, ...]  # sentences: the rows and columns left out of the table
    rows_used: int
    rows_given: int
    features: tuple[str, ...]
    sizes: tuple[int, ...]
    centers: list[list[float]]  # in the original units
    scale: str

    @property
    def chosen(self) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.k == self.k)
