import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from kmexp.data.tables import formats, grid, layout, parquet, typed, workbooks
from kmexp.data.tables.table import read_table
from kmexp.errors import KmexpError

POINTS = np.random.default_rng(0).normal(size=(40, 3)).round(12)
FRAME = pd.DataFrame(POINTS, columns=["a", "b", "c"])
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path),
    "t.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "t.txt": lambda path: np.savetxt(path, POINTS, header="a b c"),
    "t.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "t.npy": lambda path: np.save(path, np.asfortranarray(POINTS).astype(">f8")),
    "records.npy": lambda path: np.save(path, FRAME.to_records(index=False)),
    "t.parquet": lambda path: FRAME.set_axis(np.arange(40) ** 2).to_parquet(path),
}


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_format_gives_the_same_points_whatever_its_name(path):
    dataset = read_table(path).dataset
    assert np.array_equal(dataset.points, POINTS)
    assert dataset.points.flags.c_contiguous
    assert dataset.name == path.name.partition(".")[0]
    assert np.array_equal(read_table(path.rename(path.with_name("x.dat"))).dataset.points, POINTS)


@pytest.mark.parametrize(
    ("limit", "value", "what"),
    [
        ("MAX_ROWS", 30, "(rows|lines)"),
        ("MAX_FEATURES", 2, "columns"),
        ("MAX_FILE_BYTES", 99, "bytes"),
    ],
)
def test_every_format_keeps_to_the_limits(path, monkeypatch, limit, value, what):
    for module in (formats, grid, layout, parquet, typed, workbooks):
        monkeypatch.setattr(module, limit, value, raising=False)
    with pytest.raises(KmexpError, match=f"Too many {what}.*limit is {value}"):
        read_table(path)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 50_000)
    packed = tmp_path / "t.csv.gz"
    packed.write_bytes(gzip.compress(b"1,2\n" * 20_000))
    for path in (packed, workbook(tmp_path / "t.xlsx", data=[[1, 2]] * 1000)):
        with pytest.raises(KmexpError, match="bytes once unpacked"):
            read_table(path)


@pytest.mark.parametrize("name", ["t.tsv.gz", "t.xlsx", "t.npy", "t.parquet"])
def test_a_file_cut_short_is_an_error(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(KmexpError, match="cannot be read as"):
        read_table(path)


def test_a_missing_file_or_a_folder_is_an_error(tmp_path):
    with pytest.raises(KmexpError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(KmexpError, match="folder with no Parquet files"):
        read_table(tmp_path)


def test_a_workbook_keeps_its_types_and_names_its_other_sheets(tmp_path):
    day = datetime.date(2024, 1, 31)
    rows = [["when", "ok", "x"], [day, True, 1.234], [day, False, 950], [day, True, "#DIV/0!"]]
    table = read_table(workbook(tmp_path / "t.xlsx", about=[["A survey"]], data=rows)).complete()
    assert table.dataset.points.tolist() == [[1.234], [950]]
    assert "'data', and not 'about'" in table.notes[0]
    assert "row 4" in table.notes[-1]


def test_a_workbook_error_names_the_true_row(tmp_path):
    path = workbook(tmp_path / "t.xlsx", data=[[], [], ["x"], [1], [2], ["3o"], [4]])
    with pytest.raises(KmexpError, match="'3o' on row 6"):
        read_table(path)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((0, 2)), "empty"),
        (np.array([{}, {}]), "cannot be read"),
        (np.array([1j, 2j]), "no numeric column"),
        (np.array([[1, 2], [3, np.inf]]), "'column 2' holds 'inf' on row 2"),
    ],
)
def test_unusable_arrays(tmp_path, array, message):
    np.save(tmp_path / "t.npy", array)
    with pytest.raises(KmexpError, match=message):
        read_table(tmp_path / "t.npy")


def test_parquet_columns_of_every_kind(tmp_path):
    frame = pd.DataFrame(
        {
            "user_id": pd.array([2**60 + 1, None, 3], "Int64"),
            "when": pd.date_range("2024-01-01", periods=3),
            "kind": pd.Categorical(["b", "a", "b"]),
            "x": pd.array([1, 2, None], "Int64"),
        }
    )
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", labels=["kind"]).complete()
    assert table.dataset.points.tolist() == [[1], [2]]
    assert table.dataset.classes.tolist() == [0, 1]
    table.write(tmp_path / "labels.csv", {"cluster": np.array([0, 1])})
    assert str(2**60 + 1) in (tmp_path / "labels.csv").read_text()


def test_a_file_that_is_no_table_is_one_short_error(tmp_path):
    random = np.random.default_rng(0)
    image = b"\x89PNG\r\n\x1a\n" + random.bytes(5000)
    for content in (image, b"<html>\n<p>Not found</p>\n</html>", b'{"a": "b"}'):
        (tmp_path / "t.csv").write_bytes(content)
        with pytest.raises(KmexpError) as error:
            read_table(tmp_path / "t.csv")
        assert len(str(error.value)) < 500
