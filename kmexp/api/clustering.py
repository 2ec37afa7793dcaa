"""The clustering of a table, as `kmexp.fit` and `kmexp.load` return it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from kmexp.api.new_rows import as_table
from kmexp.api.predicting import assign
from kmexp.core.engine.arrays import Ints
from kmexp.core.engine.threads import using
from kmexp.data.preparation import Preparation
from kmexp.files import as_path
from kmexp.limits import reporting_memory
from kmexp.report.fit.clusters_file import CLUSTERS, cluster_columns
from kmexp.report.fit.summary import fit_json, fit_text
from kmexp.report.output import csv_file, document_files, write_files
from kmexp.study.saved_fit.predictor import for_each_row

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from kmexp.study.saved_fit.reading import LoadedFit
    from kmexp.study.saved_fit.writing import NewFit

TableLike: TypeAlias = "pd.DataFrame | ArrayLike | str | PathLike[str]"
Labels: TypeAlias = "Ints | pd.Series[int]"


class Clustering:
    """The clusters of a table, with the evidence for them. `kmexp.fit` and `kmexp.load` make it.

    Clusters are numbered from 0, the largest first, except that a format 1 folder keeps its own
    numbers. `print` gives the summary of `kmexp fit`, and a notebook displays the report.

    Attributes
    ----------
    k : int
        The number of clusters.
    verdict : {"groups", "not_round", "no_groups"}
        Whether k-means found groups, cut across groups of another shape, or sliced one cloud.
    reason : str
        One line on the scale and the k that were chosen, and why.
    notes : tuple of str
        What was left out of the table or read in a special way, and which rows are wild.
    warnings : tuple of str
        Any doubts about the answer.
    sizes : tuple of int, of length k
        The number of rows in each cluster.
    features : tuple of str
        The columns that were clustered. A category of a text column reads `column=category`.
    scale, metric : str
        The scaling that was applied, and the distance between rows.
    sse : float
        The sum of squared distances from the fitted rows to their centers, after the scaling.
    indices : dict of str to float or None
        The Calinski–Harabasz, silhouette, Davies–Bouldin and Dunn indices, or None if undefined.
    agreement : dict of str to float
        The scores `ari`, `nmi` and `centroid_index` against the true classes, if any were named.
    """

    def __init__(self, fit: "NewFit | LoadedFit", index: "pd.Index | None" = None) -> None:
        self._fit, self._index = fit, index
        choice = fit.choice
        self.k, self.verdict, self.reason = choice.k, choice.verdict, choice.reason
        self.notes, self.warnings = choice.notes, choice.warnings
        self.sizes, self.features = choice.sizes, choice.features
        self.scale, self.metric = choice.scale, fit.profile.metric
        self.sse, self.indices = choice.chosen.sse, dict(choice.chosen.indices)
        self.agreement = dict(choice.agreement)

    @property
    def labels(self) -> Labels:
        """The cluster of each row given, as a Series on a DataFrame's index or else an array.

        A row that is no data, such as a row of totals or of blanks alone, has −1.
        """
        return _on_index(self._fit.labels.copy(), self._index)

    @property
    def centers(self) -> "pd.DataFrame":
        """The centers in the table's units, of shape (k, features)."""
        import pandas as pd

        clusters = pd.RangeIndex(self.k, name="cluster")
        return pd.DataFrame(self._fit.choice.centers, clusters, list(self.features))

    @property
    def candidates(self) -> "pd.DataFrame":
        """A row for each clustering compared, with its k, errors, indices, stability and merit."""
        import pandas as pd

        rows = [
            {"k": c.k, "sse": c.sse, "cost": c.cost, **c.indices, "stability": c.stability}
            | {"valleys": c.valleys, "elbow": c.elbow, "merit": c.merit}
            for c in self._fit.choice.candidates
        ]
        frame = pd.DataFrame(rows, dtype=float).astype({"k": int})
        return frame.assign(chosen=frame["k"] == self.k)

    @property
    def preparation(self) -> Preparation:
        """The columns, categories, logarithms and scaling that turn a row into a point."""
        return self._fit.predictor.model.preparation

    def predict(
        self, rows: TableLike, *, decimal: str | None = None, threads: int | None = None
    ) -> Labels:
        """Give each new row the cluster of its nearest center, after the fit's own preparation.

        Blanks, categories that the fit never saw, and rows that lie far from every cluster are
        pointed out as warnings of the logger "kmexp".

        Parameters
        ----------
        rows : DataFrame, array of shape (rows, columns), path, or one row
            Named columns are matched by name, and others by position. One row is a dict, a Series
            or a flat sequence.
        decimal : {".", ","}, optional
            The decimal mark of a file that does not show its own. By default it is the fit's.
        threads : int, optional
            The most threads to use.

        Returns
        -------
        Series or array of int, of shape (rows,)
            As `labels`.
        """
        columns, index = self._assign(rows, decimal, threads)
        return _on_index(columns["cluster"], index)

    def assign(
        self, rows: TableLike, *, decimal: str | None = None, threads: int | None = None
    ) -> "pd.DataFrame":
        """Give each new row its cluster, and say how well it fits there.

        The parameters are those of `predict`.

        Returns
        -------
        DataFrame of shape (rows, 3)
            `cluster` is as `predict` gives it. `distance_to_center` is on the fit's scale and in
            its metric. `far_from_clusters` is True where a row lies much farther out than the
            fitted rows did.
        """
        import pandas as pd

        return pd.DataFrame(*self._assign(rows, decimal, threads))

    def _assign(
        self, rows: TableLike, decimal: str | None, threads: int | None
    ) -> "tuple[dict[str, NDArray[Any]], pd.Index | None]":
        predictor = self._fit.predictor
        with using(threads), reporting_memory():
            source = as_table(rows, predictor.columns)
            table, added = assign(predictor, source, decimal)
            columns = {name: for_each_row(table.used, values) for name, values in added.items()}
        return columns, index_of(source)

    def save(
        self, out: str | PathLike[str], *, force: bool = False, threads: int | None = None
    ) -> Path:
        """Write the folder that `kmexp fit` writes, report included, and return its path.

        Parameters
        ----------
        out : str or Path
            A folder that is new, empty, or holds an earlier fit, which is then replaced.
        force : bool
            Whether to replace a study, or to write beside other files.
        threads : int, optional
            The most threads to use.

        Notes
        -----
        A labels.csv or clusters.csv that was edited is set aside under another name. That, and
        replacing a fit of other data, is told as a warning of the logger "kmexp".
        """
        from kmexp.report.fit.page import fit_document

        folder, choice, profile = as_path(out), self._fit.choice, self._fit.profile
        with using(threads), reporting_memory():
            # The report is drawn first, so that a fault or Ctrl-C there replaces nothing.
            report = document_files(fit_document(choice, profile))
            self._fit.write(folder, {CLUSTERS: csv_file(cluster_columns(choice, profile))}, force)
            write_files(folder, report)
        return folder

    def figures(self) -> "dict[str, Figure]":
        """New Matplotlib figures by their names. Your backend and style are left as they are."""
        from kmexp.report.fit.pictures import fit_figures

        with reporting_memory():
            return fit_figures(self._fit.choice, self._fit.profile)

    def to_dict(self) -> dict[str, object]:
        """The object that `kmexp fit --json` prints."""
        return fit_json(self._fit.choice, self._fit.profile)

    def __str__(self) -> str:
        return fit_text(self._fit.choice, self._fit.profile)

    def __repr__(self) -> str:
        return (
            f"<Clustering of {self._fit.profile.name!r}: verdict={self.verdict!r}, k={self.k}, "
            f"scale={self.scale!r}, metric={self.metric!r}, rows={sum(self.sizes)}>"
        )

    def _repr_html_(self) -> str:
        from kmexp.report.fit.page import fit_html

        return fit_html(self._fit.choice, self._fit.profile)


def index_of(table: object) -> "pd.Index | None":
    """The index of a pandas DataFrame or Series. Anything else has none."""
    return table.index if hasattr(table, "iloc") and hasattr(table, "index") else None


def _on_index(labels: Ints, index: "pd.Index | None") -> Labels:
    if index is None:
        return labels
    import pandas as pd

    return pd.Series(labels, index, name="cluster")
