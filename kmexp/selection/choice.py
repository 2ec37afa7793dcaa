"""What a fit is asked for, and what it chooses, with the evidence."""

from msgspec import Struct

from kmexp.core.engine.counts import as_count
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.starts import STARTS
from kmexp.data.scaling import SCALES
from kmexp.errors import KmexpError, unknown_name

GROUPS, NOT_ROUND, NO_GROUPS = "groups", "not_round", "no_groups"


class Options(Struct, frozen=True, kw_only=True):
    """The settings of a fit. None leaves the choice to kmexp."""

    k: tuple[int, ...] | None = None
    scale: str = "auto"
    metric: str = "euclidean"
    init: str = "refined"
    center: str = "auto"
    runs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.init, str) and self.init == "truth":
            raise KmexpError("True classes never steer a fit. To start from them, run a config.")
        for kind, name, known in (
            ("scale", self.scale, ["auto", *SCALES]),
            ("metric", self.metric, list(METRICS)),
            ("init", self.init, [start for start in STARTS if start != "truth"]),
            ("center", self.center, ["auto", *CENTERS]),
        ):
            if not isinstance(name, str) or name not in known:
                raise unknown_name(kind, name, known)
        as_count(self.seed, "seed", least=0)
        as_count(1 if self.runs is None else self.runs, "runs")
        for k in self.k or ():
            as_count(k, "k")


class Candidate(Struct, frozen=True):
    """The best run at one k. A value is None where it is undefined or was not measured."""

    k: int
    run: int
    sse: float
    cost: float
    indices: dict[str, float | None]
    stability: float | None  # the mean ARI with fits to resampled rows
    valleys: float | None = None  # about how many of the clusters a valley sets apart
    elbow: float | None = None  # how many times more this cluster gains than the next one does
    merit: float | None = None  # the two combined; the highest decides k


class Choice(Struct, frozen=True, kw_only=True):
    """The clustering that was chosen, as choice.json holds it. Clusters are in order of size."""

    verdict: str  # GROUPS, NOT_ROUND or NO_GROUPS
    reason: str  # one line on the scale and the k that were chosen, and why
    k: int
    run: int
    scale: str
    candidates: tuple[Candidate, ...]  # by rising k
    votes: dict[str, int]  # the best k of each index, as a second opinion
    agreement: dict[str, float]  # the scores against true classes, if any were given
    estimated: tuple[str, ...]  # the indices that were estimated on `sample_rows` rows
    sample_rows: int | None = None
    warnings: tuple[str, ...]  # doubts about the answer
    notes: tuple[str, ...]  # what was left out of the table, or read in a special way
    rows_used: int  # that have a cluster
    rows_given: int
    outliers: tuple[int, ...] = ()  # data rows that were too wild to fit; they have a cluster too
    features: tuple[str, ...]
    sizes: tuple[int, ...]
    centers: list[list[float]]  # in the table's units

    @property
    def chosen(self) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.k == self.k)
