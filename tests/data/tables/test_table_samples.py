"""Small files with the kinds of trouble that public files have. Their values are invented."""

from pathlib import Path

import numpy as np
import pytest

from kmexp.data.tables.table import read_table
from kmexp.errors import KmexpError

SAMPLES = Path(__file__).with_name("samples")
YEARS = "2010", "2011", "2012"
OUTCOMES = {
    "id_hash.csv": (9, ("visits", "spend"), [1, 2]),
    "headerless_id.data": (9, ("column 2", "column 3"), [1, 2]),
    "code_with_letters.csv": (6, ("rate1", "rate2"), [3.9, 5.9]),
    "saved_index.parquet": (60, ("a", "b"), [20.35, 20.82]),
    "r_write_table.txt": (6, ("temp", "wind"), [15.6, 4]),
    "float_years.csv": (6, ("2008.0", "2009.0", "2010.0"), [874, 839, 887]),
    "qualtrics.csv": (6, ("Q1", "Q2"), [1, 2]),
    "hash_comments.txt": (6, ("column 1", "column 2"), [0.11, 0.12]),
    "eurostat_commas.tsv": (6, YEARS, [10, 11, 12]),
    "eurostat.tsv": (7, YEARS, [10, 11, 12]),
    "weka.arff": (6, ("length", "width"), [1.1, 2]),
    "weka_nominal_class.arff": (30, ("T0", "T1", "T2", "T3", "T4", "T5"), [0, 0, 0, 1, 0, 1]),
    "stray_note_on_summary.xlsx": (60, ("a", "b"), [20.35, 20.82]),
    "stray_far_cell.xlsx": (60, ("a", "b"), [20.35, 20.82]),
    "code9999.csv": (90, ("a", "b"), [0.346, 0.822]),
    "one_typo.csv": (60, ("a", "b"), [20.35, 20.82]),
    "mostly_empty_column.csv": (60, ("a", "b"), [20.35, 20.82]),
    "noise_label.csv": (102, ("x", "y"), [0.346, 0.822]),
}
LIKE_CLEAN = (
    *("excel_unicode.txt", "id_and_names.csv", "markup.csv", "missing_cells.csv", "no_header.txt"),
    *("saved_index.csv", "semicolons.csv", "title_and_blanks.csv"),
)


@pytest.mark.parametrize("name", OUTCOMES)
def test_rows_features_and_first_values(name, either_size):
    table = read_table(SAMPLES / name)
    assert (len(table.values), table.features, table.values[0].tolist()) == OUTCOMES[name]


@pytest.mark.parametrize("name", OUTCOMES)
def test_labels_csv_reads_back_as_the_same_features(name, tmp_path):
    table = read_table(SAMPLES / name)
    rows = np.arange(len(table.values))
    added = {"cluster": rows % 3, "distance_to_center": rows / 7, "far": rows > 3}
    table.write(tmp_path / "labels.csv", added)
    np.testing.assert_array_equal(read_table(tmp_path / "labels.csv").values, table.values)


@pytest.mark.parametrize("name", LIKE_CLEAN)
def test_the_clean_table_as_people_save_it(name):
    clean = np.loadtxt(SAMPLES / "clean.csv", delimiter=",", skiprows=1)
    assert np.array_equal(read_table(SAMPLES / name).complete().values, clean)


def test_a_typo_is_named_and_costs_no_column():
    with pytest.raises(KmexpError, match=r"'height' holds '4l\.0' on line 6"):
        read_table(SAMPLES / "typo.csv")


@pytest.mark.parametrize(
    ("name", "shape", "row_names"),
    [
        ("faithful", (272, 2), "rownames"),
        ("penguins", (344, 5), None),
        ("mall", (200, 3), "CustomerID"),
        ("country", (167, 7), "country"),
        ("wholesale", (440, 7), "Customer ID"),
        ("marketing", (2240, 25), "ID"),
    ],
)
def test_real_tables(shared, name, shape, row_names):
    table = read_table(shared / "tables" / f"{name}.csv")
    assert (table.values.shape, table.row_names, table.missing_codes) == (shape, row_names, {})
