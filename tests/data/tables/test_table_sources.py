"""Workbooks, Parquet, ARFF and tables in memory."""

import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kmexp.data.tables.table import read_table
from kmexp.errors import KmexpError

VECTORS = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)


def written(table, folder):
    table.write(folder / "labels.csv", {"cluster": np.zeros(len(table.values), int)})
    return (folder / "labels.csv").read_text("utf-8-sig").splitlines()


def sheet_of(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def saved(sheet, folder):
    sheet.parent.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def test_merged_cells_and_errors(tmp_path):
    sheet = sheet_of(
        ["Survey"],
        ["site", "size"],
        [None, "width", "height"],
        ["north", 1.5, 10],
        [None, None, "#DIV/0!"],
        ["south", 20.5, 40],
        ["east", 21.5, 41],
    )
    for cells in "A1:C1", "A2:A3", "B2:C2", "A4:A5", "B4:B5":
        sheet.merge_cells(cells)
    lines = written(read_table(saved(sheet, tmp_path)), tmp_path)
    assert lines[:3] == ["site,width,height,cluster", "north,1.5,10,0", "north,1.5,#DIV/0!,0"]


@pytest.mark.parametrize("cell", ["XFD1048576", "A1048576", "B40", "H2", "H40"])
@pytest.mark.parametrize("stray", ["checked", 7])
def test_a_stray_cell_changes_nothing(tmp_path, cell, stray):
    sheet = sheet_of(["x", "y"], *[[n + 0.5, n % 3] for n in range(6)])
    sheet[cell] = stray
    table = read_table(saved(sheet, tmp_path))
    assert (table.features, len(table.values)) == (("x", "y"), 6)


def test_an_impossible_date_does_not_stop_the_reading(tmp_path):
    sheet = sheet_of(["when", "x"], [45000, 1.5], [1e10, 2.5], [45001, 4])
    for cell in "A2", "A3", "A4":
        sheet[cell].number_format = "yyyy-mm-dd"
    assert read_table(saved(sheet, tmp_path)).values.tolist() == [[1.5], [2.5], [4]]
    when = pa.array([0, 2**62, 1], pa.timestamp("ms"))
    pq.write_table(pa.table({"when": when, "x": [1.5, 2.5, 4]}), tmp_path / "t.parquet")
    assert len(written(read_table(tmp_path / "t.parquet"), tmp_path)) == 4


def test_a_partitioned_folder(tmp_path):
    frame = pd.DataFrame({"x": np.arange(12) + 0.5, "year": np.arange(12), "land": "São Tomé"})
    frame.to_parquet(tmp_path / "parts", partition_cols=["year", "land"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    table = read_table(tmp_path / "parts")
    assert (table.features, table.values[:, 0].tolist()) == (("x",), frame.x.tolist())
    assert written(table, tmp_path)[:2] == ["x,year,land,cluster", "0.5,0,São Tomé,0"]


@pytest.mark.parametrize("form", ["frame", "parquet", "fixed size", "csv"])
def test_a_column_of_lists_is_an_embedding(tmp_path, form):
    vectors = np.tile(VECTORS, 4)
    source = pd.DataFrame({"text": [f"t{n}" for n in range(30)], "vector": list(vectors)})
    if form == "parquet":
        source.to_parquet(source := tmp_path / "t.parquet")
    elif form == "fixed size":
        source = pa.table({"vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), 16)})
    elif form == "csv":
        source.assign(vector=vectors.tolist()).to_csv(source := tmp_path / "t.csv")
    for table in read_table(source), read_table(source, columns=["vector"]):
        assert np.array_equal(table.values, vectors)
        assert table.values.dtype == (np.float64 if form == "csv" else np.float32)
        assert table.features[1] == "vector[1]"


def test_an_absent_list_is_a_row_of_blanks_and_uneven_lists_are_text():
    columns = {"even": [[1.5, 2], None, [3, 4]], "uneven": [[1.0], [2, 3], []]}
    for source in pa.table(columns), pd.DataFrame(columns):
        np.testing.assert_array_equal(read_table(source).values, [[1.5, 2], [np.nan] * 2, [3, 4]])


def test_a_large_matrix_stays_float32_and_is_held_once_and_not_written(tmp_path):
    np.save(tmp_path / "t.npy", np.tile(VECTORS, (100, 100)))
    table = read_table(tmp_path / "t.npy")
    assert table.values.dtype == np.float32
    assert np.shares_memory(table.values, table.sheet.matrices[0].values)
    assert written(table, tmp_path)[:3] == ["row,cluster", "1,0", "2,0"]
    assert written(read_table(VECTORS), tmp_path)[1] == ",".join(map(str, VECTORS[0])) + ",0"


@pytest.mark.parametrize("damage", [(b"(30, 4)", b"(30, 4 "), (b"(30, 4), }   ", b"(9999, 99), }")])
def test_a_damaged_npy_header(tmp_path, damage):
    np.save(path := tmp_path / "t.npy", VECTORS)
    path.write_bytes(path.read_bytes().replace(*damage))
    with pytest.raises(KmexpError, match="cannot be read as a NumPy array"):
        read_table(path)


def test_the_one_file_in_a_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "x,y\n1,2\n")
    assert read_table(tmp_path / "t.zip").values.tolist() == [[1, 2]]


ARFF = """% Größe
@RELATION 'two words'
@ATTRIBUTE 'body mass'\tNUMERIC
@attribute n integer [0, 9]
@attribute note string
@attribute seen date "yyyy-MM-dd"
@attribute kind{1,2}

@DATA
1.5, 2, 'a, b', 2024-01-31, 1
% a comment
?, 3, c, ?, 2
{0 4.5, 2 d, 3 2024-02-01, 4 1}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_arff(read, line_end):
    table = read(ARFF.replace("\n", line_end))
    assert table.features == ("body mass", "n")
    np.testing.assert_array_equal(table.values, [[1.5, 2], [np.nan, 3], [4.5, 0]])
    assert read(ARFF, columns=["kind"]).categories["kind"].levels == ("1", "2")
    with pytest.raises(KmexpError, match=r"ARFF.*line 10"):
        read(ARFF.replace("1.5, 2", "1.5"))


@pytest.mark.parametrize(
    "source",
    [
        [[1.5, 2], [None, 4], [5, 6]],
        np.ma.masked_equal([[1.5, 2], [0, 4], [5, 6]], 0),
        {"x": [1.5, None, 5], "y": [2, 4, 6]},
        [{"x": 1.5, "y": 2}, {"y": 4}, {"y": 6, "x": 5}],
        pd.DataFrame({"x": [1.5, None, 5], "y": [2, 4, 6]}, list("abc")).convert_dtypes(),
        pd.DataFrame({"x": ["1.5", pd.NA, "5"], "y": [2, 4, 6], "when": pd.NaT}),
    ],
)
def test_tables_in_memory(source):
    np.testing.assert_array_equal(read_table(source).values, [[1.5, 2], [np.nan, 4], [5, 6]])


@pytest.mark.parametrize("source", [None, [], [[1, 2], [3]], pd.DataFrame(), {"x": 1}, iter([1])])
def test_what_is_no_table(source):
    with pytest.raises(KmexpError, match="Give"):
        read_table(source)


@pytest.mark.parametrize("wrap", [np.asarray, lambda array: pd.DataFrame(array, copy=False)])
def test_a_table_does_not_change_with_its_source(tmp_path, wrap):
    array = VECTORS.copy()
    table = read_table(wrap(array))
    before = written(table, tmp_path)
    array[:] = 0
    assert written(table, tmp_path) == before


def run(code, *arguments):
    program = "import sys\nfrom kmexp.data.tables.table import read_table\n" + code
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("rows", "loaded"), [(300, "[]"), (40_000, "['pyarrow']")])
def test_only_a_large_file_loads_arrow_and_none_loads_pandas(tmp_path, rows, loaded):
    (tmp_path / "t.csv").write_text("name,x,y\n" + 'é,"1,5",\n=b,"2,5",3\n' * rows, "utf-8")
    code = (
        "import io\ntable = read_table(sys.argv[1])\n"
        "table.write(io.BytesIO(), {'cluster': table.text('name').codes})\n"
        "print([name for name in ('pandas', 'pyarrow') if name in sys.modules])"
    )
    assert run(code, tmp_path / "t.csv").stdout.strip() == loaded


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's memory")
@pytest.mark.parametrize("rows", [7_000_000, 30_000_000])
def test_a_valid_file_that_does_not_fit_in_memory_says_so(tmp_path, rows):
    np.lib.format.open_memmap(tmp_path / "t.npy", "w+", np.float64, (rows, 16))  # takes no disk
    code = (
        "import resource\nresource.setrlimit(resource.RLIMIT_AS, (9 * 10**8, 9 * 10**8))\n"
        "try: read_table(sys.argv[1])\nexcept ValueError as error: print(error)"
    )
    message = run(code, tmp_path / "t.npy").stdout
    assert "not enough memory" in message
    assert "CSV" not in message
