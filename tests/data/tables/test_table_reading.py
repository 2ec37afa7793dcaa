"""Tables as people save them give the same points as clean ones, or a message that says why."""

from contextlib import suppress

import numpy as np
import pytest

from kmexp.data.tables.column import Texts
from kmexp.data.tables.numbers import read_numbers
from kmexp.data.tables.packed import Packed
from kmexp.errors import KmexpError

POINTS = [[1.5, 10], [2.5, 11], [20.5, 40], [21, 42]]
BODY = "1.5,10\n2.5,11\n20.5,40\n21,42\n"
CLEAN = "width,height\n" + BODY
NAMED = "name,width,height\na,1.5,10\nb,2.5,11\nc,20.5,40\nd,21,42\n"


def beside(name, cells):
    """The clean table with one more column in front."""
    rows = zip([name, *cells], CLEAN.splitlines(), strict=True)
    return "".join(f'"{cell}",{row}\n' for cell, row in rows)


SAME = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "cp1252": NAMED.replace("a,", "Größe €,").encode("cp1252"),
    "cp1251": NAMED.replace("a,", "Иван,").encode("cp1251"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "    "),
    "aligned with tabs": "width\theight\n" + BODY.replace(",", "\t\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters on data": "width,height\n" + BODY.replace("\n", ",\n"),
    "trailing delimiter on header": "width,height,\n" + BODY,
    "title": "Survey of 2024, by site\n\n" + CLEAN,
    "long title": "a line of prose\n" * 40 + CLEAN,
    "details": "Site,North\nSamples,4\n\n" + CLEAN,
    "numeric details": "Samples,4,\nYear,2024,\n,,\n" + NAMED,
    "group names": ",Size,\n" + NAMED,
    "one unit": "name,width,height\n,$,\n" + NAMED.partition("\n")[2],
    "units row": "width,height\ncm,(kg)\n" + BODY,
    "numpy header": "# width height\n" + BODY.replace(",", " "),
    "comment": CLEAN.replace("20.5", "# second day\n20.5"),
    "repeated header": CLEAN.replace("20.5", "width,height\n20.5"),
    "footnote": CLEAN + "Source: a survey\n",
    "footnote in a cell": CLEAN + ",\nSource: a survey,\n",
    "remark right below": CLEAN + "Source: a survey,\n",
    "dashes for units": "name,width,height\n-,-,-\n" + NAMED.partition("\n")[2],
    "types and questions": "width,height\nfloat,int\nHow wide is it?,How high?\n" + BODY,
    "comments with numbers": "# n,4\n% 1,2\n" + CLEAN.replace("20.5", "#7.5,12\n// 3\n20.5"),
    "long preamble": "# about, 1, 2, 3\n" * 300 + CLEAN,
    "names like comments": NAMED.replace("a,", "#1,").replace("b,", "% of GDP,"),
    "a column called #": beside("#", [1, 2, 3, 4]),
    "a very long cell": beside("outline", ["1 2," * 50_000, "", "a", "b"]),
    "flags": "geo\\time\twidth\theight\nA\t1.5 p\t10 \nB\t2.5 p\t11 e\nC\t20.5 p\t40\nD\t21\t42",
    "exponents": "width;height\n" + "".join(f"{x:.3E};{y:.3E}\n" for x, y in POINTS),
    "row count": CLEAN + "(4 rows)\n",
    "totals": NAMED + "Total,45.5,103\nMean,11.375,25.75\n",
    "totals in a numeric column": CLEAN + "Total,103\n",
    "totals and a footnote": NAMED + "Total,45.5,103\n\nSource: a survey\n",
    "named sums": NAMED + "Total size,45.5,103\n",
    "subtotals": NAMED.replace("c,", "Subtotal,4,21\nc,") + "Subtotal,41.5,82\nTotal,45.5,103\n",
    "repeated group names": "size,size\n" + CLEAN,
    "markdown": "|width|height|\n|---|---:|\n" + "".join(f"|{x}|{y}|\n" for x, y in POINTS),
    "bare sums": CLEAN + "45.5,103\n",
    "r row names": '"width" "height"\n"1" 1.5 10\n"2" 2.5 11\n"3" 20.5 40\n"4" 21 42\n',
    "addresses": beside("address", [f"{n} Main St 45678" for n in range(4)]).replace('"', ""),
    "lists in cells": beside("tags", ["1;2;3", "4;5;6", "7;8;9", "1;5;9"]).replace('"', ""),
    "line breaks in cells": beside("note", ["a\nb", "c,d", "e\r\n\r\nf", 'g""']),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_table(read, content):
    dataset = read(content).complete().dataset
    assert dataset.features == ("width", "height")
    assert dataset.points.tolist() == POINTS


@pytest.mark.parametrize(
    ("content", "features", "points"),
    [
        ("1,5\n2,6\n", ("column 1", "column 2"), [[1, 5], [2, 6]]),
        ("0,1\n2,6\n3,4\n", ("column 1", "column 2"), [[0, 1], [2, 6], [3, 4]]),
        ("a,1.5\nb,2\n", ("column 2",), [[1.5], [2]]),
        ("NA,1.5\n1,2\n3,4\n", ("column 1", "column 2"), [[1, 2], [3, 4]]),
        ("1.5\n2\n", ("column 1",), [[1.5], [2]]),
        ("body mass\n1.5\n2\n", ("body mass",), [[1.5], [2]]),
        ("mass\n1,5\n2,25\n", ("mass",), [[1.5], [2.25]]),
        ("x,y\n1,2\n", ("x", "y"), [[1, 2]]),
        ("m,s\n1,2\n", ("m", "s"), [[1, 2]]),
        ("0,1\n1.5,10\n2.0,11\n", ("0", "1"), [[1.5, 10], [2, 11]]),
        ("0,1\n664,550\n597,575\n", ("0", "1"), [[664, 550], [597, 575]]),
        ("2001,2005\n1750,2300\n", ("column 1", "column 2"), [[2001, 2005], [1750, 2300]]),
        (",0,1\n0,5,3\n1,7,9\n2,1,1\n", ("0", "1"), [[5, 3], [7, 9], [1, 1]]),
        ("land,2019,2020\na,5,3\nb,7,9\n", ("2019", "2020"), [[5, 3], [7, 9]]),
        ("land,1,2\na,5.5,3.5\nb,7.5,9.5\n", ("1", "2"), [[5.5, 3.5], [7.5, 9.5]]),
        ("width,2020\n" + BODY, ("width", "2020"), POINTS),
        ("400nm,410nm\n" + BODY, ("400nm", "410nm"), POINTS),
        ("2019,2020\n2001,2005\n", ("column 1", "column 2"), [[2019, 2020], [2001, 2005]]),
        ("x,x,\n1,2,3\n4,5,6\n", ("x", "x (2)", "column 3"), [[1, 2, 3], [4, 5, 6]]),
        ("a,b,c,d\n1,,,\n1,2,3,4\n", tuple("abcd"), [[1, 2, 3, 4]]),
        ("rating,x\naverage,1\ngood,2\nbad,5\naverage,7\n", ("x",), [[1], [2], [5], [7]]),
        ("name,x\nAnn,1\nBob,2\nEve,5\nMax,7\n", ("x",), [[1], [2], [5], [7]]),
    ],
)
def test_headers_and_shapes(read, content, features, points):
    dataset = read(content).complete().dataset
    assert dataset.features == features
    assert dataset.points.tolist() == points


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (",", ["1,234.5", "12"], [1234.5, 12]),
        (",", ["1,234,567", "1,234"], [1234567, 1234]),
        (",", ["1,234", "950"], [1234, 950]),
        (",", ["45,000", "52,301"], [45000, 52301]),
        (",", ["12,34,567", "5"], [1234567, 5]),
        (",", ["1,5", "1,234"], [1.5, 1.234]),
        (",", ["1.234", "2.500"], [1.234, 2.5]),
        (",", ["$45,000", "-$1,200", "($3,000)"], [45000, -1200, -3000]),
        (",", ["12%", "7.5 %"], [12, 7.5]),
        (",", ["5 kg", "7.5kg"], [5, 7.5]),
        (",", ["−1.5", "１２", "+3", ".5", "1E3", "'7"], [-1.5, 12, 3, 0.5, 1000, 7]),
        (";", ["1.234,5", "1.000"], [1234.5, 1000]),
        (";", ["1.200", "950"], [1200, 950]),
        (";", ["1,234", "2,345"], [1.234, 2.345]),
        (";", ["0.123", "2.345"], [0.123, 2.345]),
        (";", ["1\u202f234,5 €", "2 000 €"], [1234.5, 2000]),
        (";", ["1'234.5", "1’000"], [1234.5, 1000]),
        ("\t", ["1.234", "2.345"], [1.234, 2.345]),
        ("\t", ["1,5e-3", "NA", "2"], [0.0015, 2]),
    ],
)
def test_ways_to_write_numbers(read, delimiter, cells, values):
    content = f"name{delimiter}x\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells)
    assert read(content).complete().dataset.points[:, 0].tolist() == values


def test_an_ambiguous_number_follows_the_other_columns_or_the_option(read):
    assert read("x\ty\n1,234\t1.5\n").dataset.points.tolist() == [[1234, 1.5]]
    assert read("x\ty\n1.234\t1,5\n").dataset.points.tolist() == [[1234, 1.5]]
    assert read("x\ty\n1,234\t1\n", decimal=".").dataset.points.tolist() == [[1234, 1]]
    assert read("x\ty\n1,234\t1\n", decimal=",").dataset.points.tolist() == [[1.234, 1]]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerID", [91, 12, 54, 12], "identifier"),
        ("customerid", [91, 12, 54, 12], "identifier"),
        ("Order No.", [91, 12, "54b", 13], "identifier"),
        ("id", ["1.0", "2.0", "3.0", "4.0"], "identifier"),
        ("zip_code", [10115, 80331, 10115, 20095], "identifier"),
        ("Unnamed: 0", [0, 1, 2, 3], "identifier"),
        ("plot", ["00123", "10123", "00007", "00123"], "codes"),
        ("", [7, 2, 9, 4], "row numbers"),
        ("No", [1, 2, 3, 4], "row numbers"),
        ("date", [20240101, 20240102, 20240105, 20240301], "dates"),
        ("when", ["2024-01-01", "01.02.2024", "3/4/24", "12:30"], "dates"),
        ("signup", [20220128, 20220724, 20230808, 20210607], "dates"),
        ("period", [202402, 202401, 202312, 202402], "dates"),
        ("Kundennummer", [15264, 10860, 15979, 12205], "identifier"),
        ("store", [310, 205, 102, 310], "identifier"),
        ("day", ["1 Jan", "2 Jan", "3 Jan", "4 Jan"], "text"),
        ("when", [45292, 45293, 45300.5, 45400], "dates"),
        ("place", ["1st", "2nd", "3rd", "4th"], "text"),
        ("seat", ["12A", "14B", "3C", "9D"], "text"),
        ("batch", ["2020_1", "2020_2", "2021_1", "2021_2"], "text"),
        ("paid", ["TRUE", "FALSE", "", "TRUE"], "true or false"),
        ("cluster", [0, 0, 1, 1], "earlier clustering"),
        ("spare", ["", "", "NA", ""], "empty"),
    ],
)
def test_what_is_no_measurement_is_left_out_and_named(read, name, cells, reason):
    table = read(beside(name, cells))
    assert table.dataset.points.tolist() == POINTS
    (note,) = table.notes
    assert repr(name or "column 1") in note
    assert reason in note


@pytest.mark.parametrize("cells", [[1, 2, 3, 4], [9100, 1200, 5400, 9300]])
@pytest.mark.parametrize(
    "name",
    [
        *("grid", "humid", "age", "year", "x", "lipid", "ACID", "paid", "heat index", "phone"),
        *("atomic number", "number of rooms", "lines of code", "sales to date", "ID (mm)"),
    ],
)
def test_a_measurement_is_never_an_identifier(read, name, cells):
    assert read(beside(name, cells)).dataset.points[:, 0].tolist() == cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["−", "°±²", "é", "犬", "№ ℃", "✅", "Вес"])
def test_unicode_is_never_garbled(read, encoding, name):
    dataset = read(f"{name},y\n−1.0,2\n−1.25,3\n".encode(encoding)).dataset
    assert dataset.features == (name, "y")
    assert dataset.points.tolist() == [[-1, 2], [-1.25, 3]]


@pytest.mark.parametrize("line", range(5))
def test_one_bad_byte_garbles_nothing_else(read, line):
    lines = [own.encode() for own in ("name,x", "Ann,1", "Zoë,2", "犬,−3", "Größe,5")]
    lines[line] = b"\xe9" + lines[line]
    table = read(b"\n".join(lines))
    names = table.cells(table.names[0], range(4))
    assert [name.lstrip("\ufffd") for name in names] == ["Ann", "Zoë", "犬", "Größe"]
    assert table.values[:, 0].tolist() == [1, 2, -3, 5]


@pytest.mark.parametrize("name", ["é", "Größe €", "año", "£", "µg – 2", "„groß“ à"])
def test_windows_1252(read, name):
    assert read(f"{name},y\n1.5,2\n".encode("cp1252")).features == (name, "y")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_encodings_whose_letters_hold_the_byte_of_a_line_end(read, encoding):
    assert read("\ufeffテ上,y\n1.5,2\n".encode(encoding)).features == ("テ上", "y")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_lines_with_and_without_single_accents_keep_their_letters(read, encoding):
    table = read("é Größe,y\nGrüße,1.5\nÄÖ,2.5\n".encode(encoding))
    assert table.cells("é Größe", range(2)) == ["Grüße", "ÄÖ"]


def test_row_numbers_in_long_tables(read):
    rows = "".join(f"{row},{row % 7}.5\n" for row in range(1000))
    assert read("No,x\n" + rows).dataset.features == ("x",)
    assert read(rows).dataset.features == ("column 2",)
    assert read("day,x\n" + rows).dataset.features == ("x",)


def test_chosen_columns_override_and_keep_their_order(read):
    table = read(beside("id", [4, 3, 2, 1]), columns=["Height", "id"])
    assert table.dataset.points.tolist() == [[10, 4], [11, 3], [40, 2], [42, 1]]
    assert "'width'" in table.notes[0]
    table = read(beside("paid", ["yes", "No", "", "yes"]), columns=["paid"]).complete()
    assert table.dataset.points.tolist() == [[1], [0], [1]]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["b", "a", "b ", "None"], [0, 1, 0, 2]),
        (["b", "", "a", "b"], [0, -1, 1, 0]),
        (["NA", "7", "7.0", "-1"], [-1, 0, 0, 1]),
    ],
)
def test_classes_are_numbered_and_never_a_feature(read, cells, classes):
    table = read(beside("kind", cells), labels=["kind"])
    assert table.dataset.features == ("width", "height")
    assert table.dataset.classes.tolist() == classes
    assert any("none in 'kind'" in note for note in table.notes) == (-1 in classes)


def test_rows_with_gaps_are_counted(read):
    table = read(CLEAN + "3,\nNA,7\n#DIV/0!,1\n").complete()
    assert table.used.tolist() == [True] * 4 + [False] * 3
    assert "3 rows" in table.notes[0]
    assert "lines 6, 7, 8" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n,,\n", {}, "empty"),
        ("x,y\n", {}, "no rows"),
        ('[{"x":1,"y":2},{"x":3,"y":4}]', {}, "It is JSON"),
        (CLEAN.replace("40", "Refused"), {}, "'Refused' on line 4.*`missing=`"),
        ("name,town\nAnn,New York\nBob,Oslo\n", {}, "no numeric column.*'town': text"),
        (CLEAN.replace("40", "4O"), {}, "'height' holds '4O' on line 4"),
        (CLEAN.replace("10", "ten"), {}, "'height' holds 'ten' on line 2"),
        (CLEAN.replace("1.5,10", "l.5,1O"), {}, "'width' holds 'l.5' on line 2"),
        (CLEAN.replace("21,", "about 21,"), {}, "'width' holds 'about 21' on line 5"),
        (BODY.replace("10", "1O"), {}, "holds '1O' on line 1"),
        (BODY.replace("1.5", "l.5"), {}, "holds 'l.5' on line 1"),
        ("name,x\nAnn,ten\nBob,2\nCy,3\n", {}, "'ten' on line 2"),
        ("x,y\n5,1\n<1,2\n<1,3\n<1,4\n", {}, "'<1' on line 3.*first of 3"),
        ("664 550\n597 575\n618\n", {}, "line 3 has 1"),
        ("664,550\n597,575\n618\n", {}, "line 3 has 1"),
        ("x\n1\n2\n3\n4o\n", {}, "'4o' on line 5"),
        ("x\n1\n2\n3\nl4\n", {}, "'l4' on line 5"),
        ("x\nl4\n1\n2\n3\n", {}, "'l4' on line 2"),
        ('note,x\n"a\nb\nc",1\n\nd,2\ne,<3\n', {}, "'<3' on line 7"),
        (CLEAN.replace("40", "-inf"), {}, "'height' holds '-inf' on line 4, which is infinite"),
        (CLEAN.replace("40", "1e999"), {}, "line 4, which is infinite"),
        (CLEAN.replace("40", "4_0"), {}, "'4_0' on line 4"),
        (CLEAN.replace("40", "4²"), {}, "'4²' on line 4"),
        (CLEAN.replace("40", "40,7"), {}, "2 columns, but line 4 has 3"),
        (CLEAN.replace(",40", ""), {}, "2 columns, but line 4 has 1"),
        (CLEAN.replace(",10", ""), {}, "2 columns, but line 2 has 1"),
        (BODY.replace(",10", ""), {}, "2 columns, but line 1 has 1"),
        (NAMED + "e,3\n", {}, "3 columns, but line 6 has 2"),
        (CLEAN.replace(".", ","), {}, "2 columns, but line 2 has 3"),
        (NAMED.replace("b,", '"b,'), {}, "line 3.*quotation marks"),
        ("x;y\n1.234;1\n2.345;2\n", {}, "'1.234' on line 2.*1.234 or 1234.*decimal="),
        ("x\ty\n1,234\t1\n2,345\t2\n", {}, "'1,234' on line 2.*decimal="),
        ("x;y\n1,5;1\n2,5;2\n3.5;3\n", {}, "'3.5' on line 4.*decimal mark"),
        ("x,y\n1 kg,1\n2 kg,2\n300 g,3\n", {}, "'300 g' on line 4.* in kg"),
        ("x,y\n1,\n,2\n", {}, "No row is complete"),
        (CLEAN, {"columns": ["hieght"]}, "Did you mean 'height'"),
        (CLEAN, {"labels": ["kind"]}, "Unknown column 'kind'"),
        (NAMED, {"columns": ["name"]}, "'name' holds text"),
        (CLEAN, {"columns": ["width"], "labels": ["width"]}, "holds the labels"),
        (CLEAN, {"decimal": "x"}, "decimal mark must be"),
    ],
)
def test_errors_name_the_cause_and_the_place(read, content, options, message):
    with pytest.raises(KmexpError, match=message):
        read(content, **options).complete()


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), (" ", "."), ("\t", ",")])
def test_floats_round_trip_exactly(read, delimiter, mark):
    random = np.random.default_rng(0)
    points = random.normal(size=(500, 3)) * 10.0 ** random.integers(-200, 200, (500, 3))
    rows = (delimiter.join(repr(x).replace(".", mark) for x in row) for row in points.tolist())
    assert np.array_equal(read("\n".join(rows)).dataset.points, points)


@pytest.mark.parametrize("mark", [".", ","])
@pytest.mark.parametrize("unit", ["", "$", "%"])
def test_reading_a_column_at_once_equals_reading_each_cell(mark, unit):
    random = np.random.default_rng(0)
    pieces = ["1", "0", "23", "456", "789", ".", ",", "-", "+", unit, "e2", " ", "_", "inf", "nan"]
    cells = ["".join(random.choice(pieces, random.integers(1, 6))) for _ in range(1000)]
    expected, wrong = read_numbers(Texts(cells), mark, unit)
    # A chunk for each cell, since Arrow takes its quickest way only if a whole chunk allows it.
    column = Packed.joined([Texts([cell]) for cell in cells])
    assert np.isfinite(column.plain_numbers(mark, unit)).sum() > 5
    np.testing.assert_array_equal(read_numbers(column, mark, unit)[0], expected)
    assert np.array_equal(read_numbers(column, mark, unit)[1], wrong)


def test_mangled_tables_are_read_or_refused_but_never_crash(read):
    outcomes = []
    random = np.random.default_rng(0)
    samples = [content for content in SAME.values() if isinstance(content, str)]
    pieces = ["", ",", ";", "\n", "\r", '"', " ", "\t", "#", "NA", "1,234", "²", "\0", "Total", "-"]
    for _ in range(200):
        text = samples[random.integers(len(samples))]
        for at in random.integers(len(text), size=random.integers(1, 6)):
            text = (
                text[:at] + pieces[random.integers(len(pieces))] + text[at + random.integers(9) :]
            )
        with suppress(KmexpError):
            table = read(text).complete()
            assert np.isfinite(table.dataset.points).all()
            assert table.used.sum() == len(table.dataset.points) > 0
            outcomes.append(table)
    assert 20 < len(outcomes) < 180  # Both ways out are taken.
