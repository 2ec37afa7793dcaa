"""Clustering a table, and loading a clustering that was saved."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from kmexp.api.clustering import Clustering, TableLike, index_of
from kmexp.core.engine.blas import single_threaded_blas
from kmexp.core.engine.threads import using
from kmexp.core.geometry.metrics import METRICS
from kmexp.data.catalogue.sets import resolve
from kmexp.data.dataset import Dataset
from kmexp.data.tables.table import Missing, read_table
from kmexp.errors import KmexpError
from kmexp.files import as_path
from kmexp.limits import reporting_memory
from kmexp.selection.choice import Options
from kmexp.selection.describe import describe, with_average_centers
from kmexp.selection.select import select
from kmexp.study.files.folder import check_folder
from kmexp.study.k_values import values_of_k
from kmexp.study.saved_fit.writing import NewFit, Source
from kmexp.wording import option


def fit(
    table: TableLike,
    k: int | str | Iterable[int] | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    labels: str | None = None,
    scale: str = "auto",
    metric: str = "euclidean",
    missing: Missing = None,
    decimal: str | None = None,
    init: str = "refined",
    center: str = "auto",
    runs: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Clustering:
    """Cluster the rows of a table, choosing the scale and the number of clusters.

    It works in memory, prints and writes nothing, and leaves the table as it is.

    Parameters
    ----------
    table : DataFrame, array of shape (rows, columns), path, or name of a catalogue set
        A row for each thing to cluster. It may hold identifiers, text and blanks.
    k : int, str or iterable of int, optional
        The numbers of clusters to choose from, such as 3, "2..10", range(2, 11) or [2, 4].
        By default, or with "auto", there is no fixed range.
    columns : str or sequence of str, optional
        The features. By default they are all the measurements. Text is used as categories.
    exclude : str or sequence of str, optional
        Columns that are not to be features.
    labels : str, optional
        A column of true classes. They are compared with the result, and never steer it.
    scale : {"auto", "none", "standard", "minmax", "log"}
        How the columns are brought to one scale.
    metric : {"euclidean", "manhattan", "chebyshev", "canberra", "cosine", "pearson", "spearman"}
        The distance between rows.
    missing : number, str or sequence of them, optional
        The codes that stand for a missing value, or "none". By default, codes such as 9999 are
        found.
    decimal : {".", ","}, optional
        The decimal mark, for a file that does not show its own.
    init : {"refined", "random", "uniform", "kmeans++", "maxmin"}
        How each run starts.
    center : {"auto", "mean", "median"}
        The kind of center. "auto" is the median for "manhattan", and the mean otherwise.
    runs : int, optional
        How many runs to try at each k. The best one is kept.
    seed : int
        The seed of every random draw.
    threads : int, optional
        The most threads to use. The result does not depend on it.

    Returns
    -------
    Clustering
        The labels, the centers, the verdict and the evidence.
    """
    options = _options(
        k=_values_of_k(k),
        scale=scale,
        metric=metric,
        init=init,
        center=center,
        runs=runs,
        seed=seed,
    )
    with using(threads), single_threaded_blas(), reporting_memory():
        source = resolve(table)
        rows = read_table(
            source,
            columns=_features(columns),
            exclude=_names(exclude),
            labels=_class_column(labels, source),
            decimal=decimal,
            missing=missing,
        )
        truth = next(iter(rows.labels), None)
        classes = None if truth is None else rows.text(truth).codes
        try:
            selection = select(rows, options, classes)
        except KmexpError as error:  # What was left out of the table may be the cause.
            raise KmexpError("\n".join([str(error), *rows.notes])) from error
        profile = describe(rows, selection, truth)
        if options.center == "mean" and np.isnan(rows.values).any():
            selection = replace(selection, choice=with_average_centers(selection.choice, profile))
        new = NewFit(rows, Source.of(source), options, classes, selection, profile)
    return Clustering(new, index_of(table))


def load(folder: str | PathLike[str], *, threads: int | None = None) -> Clustering:
    """Read the clustering in a folder. No code is run from it, as it would be from a pickle.

    Parameters
    ----------
    folder : str or Path
        A folder that `Clustering.save` or `kmexp fit` has written, in any version of kmexp.
    threads : int, optional
        The most threads to use.
    """
    from kmexp.study.saved_fit.reading import read_fit  # It needs pandas, and `fit` does not.

    with using(threads), reporting_memory():
        return Clustering(read_fit(as_path(folder)))


def folder_for(file: str, out: str | None, force: bool) -> Path:
    """The folder for the fit of a file. One that `save` would refuse is refused now."""
    name = Path(file.removesuffix(".gz")).stem.strip(".") or "table"
    folder = Path("results", name) if out is None else Path(out)
    check_folder(folder, None, force=force, inputs=[Path(file)])
    return folder


def _options(**given: Any) -> Options:
    """The checked options, with the kind of center settled."""
    # NumPy's numbers and strings become Python's, since the options are saved as JSON.
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in given.items()}
    if (options := Options(**plain)).center != "auto":
        return options
    return structs.replace(options, center=METRICS[options.metric].default_center)


def _values_of_k(k: object) -> tuple[int, ...] | None:
    if k is None or (isinstance(k, str) and k == "auto"):
        return None
    entries: Any = k.split(",") if isinstance(k, str) else k if np.iterable(k) else [k]
    if isinstance(k, range) and k.step == 1 and k:
        entries = [f"{k[0]}..{k[-1]}"]  # A huge range is then refused before it is listed.
    words = [str(entry) for entry in entries]
    if any("truth" in word for word in words):
        raise KmexpError("True classes never steer a fit. To count k from them, run a config.")
    if not words:
        raise KmexpError(f"{option('k')} is empty. Give a number, or a range such as 2..10.")
    return values_of_k(words, None)


def _names(columns: object) -> list[str]:
    """One name or several, as text. A DataFrame's columns may be named by numbers."""
    if columns is None:
        return []
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return [str(name) for name in columns]
    return [str(columns)]


def _features(columns: object) -> list[str] | None:
    if columns is None:
        return None
    if not (names := _names(columns)):
        raise KmexpError(f"{option('columns')} is empty. Name a column, or leave it out.")
    return names


def _class_column(labels: object, source: object) -> list[str]:
    """The column of true classes, as a list of one or none. A catalogue set brings its own."""
    if labels is None and isinstance(source, Dataset) and source.classes is not None:
        return ["class"]
    if len(names := _names(labels)) > 1:
        raise KmexpError(
            f"{option('labels')} takes the name of one column. Add the classes to the table as a "
            "column, and name that."
        )
    return names
