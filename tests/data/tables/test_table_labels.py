import csv

import numpy as np
import pytest

from kmexp.data.catalogue.sets import load
from kmexp.data.tables.table import read_table


@pytest.fixture
def labelled(tmp_path, either_size):
    def labelled(rows, **options):
        with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        table = read_table(tmp_path / "in.csv", **options).complete()
        table.write(tmp_path / "labels.csv", {"cluster": np.arange(table.used.sum())})
        with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return labelled


def test_rows_stay_in_order_with_their_cells_as_written(labelled):
    rows = [
        ["id", "note", "x"],
        ["007", 'said "no",\r\ntwice', "-1.50"],
        ["12345678901234567890", "Größe 犬", "NA"],
        ["1e5", "NA", "-2E-3"],
    ]
    clusters = ["cluster", "0", "", "1"]
    assert labelled(rows) == [[*row, c] for row, c in zip(rows, clusters, strict=True)]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-1-1", "-A1", "＝1"])
def test_formulas_stay_text(labelled, text):
    rows = labelled([[text, "x"], ["a", "1"], [text, "2"], ["b", "3"]])
    assert rows[0][0] == "'" + text.strip()
    assert rows[2][0] == "'" + text


@pytest.mark.parametrize("number", ["-1", "+1", "-1,5", "-.5", "-1e+20", "-5%", "-$1,200.50"])
def test_signed_numbers_are_unharmed(labelled, number):
    assert labelled([["a", "x"], [number, "1"]], columns=["x"])[1][0] == number


def test_an_earlier_cluster_column_is_kept(labelled):
    once = labelled([["x", "cluster"], ["1.5", "7"], ["2.5", "8"]])
    assert once == [["x", "previous cluster", "cluster"], ["1.5", "7", "0"], ["2.5", "8", "1"]]
    assert len(set(labelled(once)[0])) == 4


@pytest.mark.parametrize(
    "source",
    [
        np.random.default_rng(0).integers(10**5, 10**6, (40, 2)),
        np.random.default_rng(0).integers(10**3, 10**4, 40),
        {"x": np.arange(40), "y": np.arange(40) ** 0.5},
    ],
)
def test_the_added_columns_do_not_change_how_the_others_are_read(tmp_path, source):
    table = read_table(source)
    added = {"cluster": np.arange(40) % 3, "distance_to_center": np.arange(40) / 7}
    table.write(tmp_path / "labels.csv", added)
    assert np.array_equal(read_table(tmp_path / "labels.csv").values, table.values)


def test_a_catalogue_set_round_trips(tmp_path):
    dataset = load("g1")
    read_table(dataset).write(tmp_path / "labels.csv", {"cluster": dataset.classes})
    again = read_table(tmp_path / "labels.csv", labels=["class"]).dataset
    assert np.array_equal(again.points, dataset.points)
    assert np.array_equal(again.classes, dataset.classes)
