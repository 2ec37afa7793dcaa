"""Tables as survey tools, statistics offices, instruments and R write them."""

import numpy as np
import pytest

POINTS = [[1.5, 10], [2.5, 11], [20.5, 40], [21, 42]]
BODY = "1.5,10\n2.5,11\n20.5,40\n21,42\n"
SPACED = BODY.replace(",", " ")

EXPORTS = {
    "a question of two lines": 'a,b\n"How\nlikely?",Age\n"{""Id"":""Q1""}","{""Id"":""Q2""}"\n'
    + BODY,
    "quotation marks in comments": 'a,b\n# 5" wide, "odd\n' + BODY + '# see, "x" and y\n',
    "quoted words in a comment": '# from "Field notes", 2019\na b\n' + SPACED,
    "remarks after the numbers": "a b\n" + SPACED.replace("11", "11  # checked 2 times"),
    "numbers as row names": '"a","b"\n"2",1.5,10\n"5",2.5,11\n"8",20.5,40\n"9",21,42\n',
    "flags on most cells": "unit,geo\\TIME_PERIOD\ta \tb \nPC,AA\t1.5 bep\t10 e\n"
    "PC,BB\t2.5 bep\t11 @C\nPC,CC\t20.5 \t40 e\nPC,DD\t21 bep\t42 e\n",
    "ARFF with tabs": "@relation r\n@attribute a real\n@attribute b real\n@data\n"
    + BODY.replace(",", "\t"),
}


@pytest.mark.parametrize("content", EXPORTS.values(), ids=EXPORTS)
def test_every_row_and_feature_is_read(read, content):
    table = read(content)
    assert table.features == ("a", "b")
    assert table.values.tolist() == POINTS


@pytest.mark.parametrize(
    "names",
    [
        ["2019", "2020"],
        ["2010.00", "2015.00"],
        ["400.5", "401.0", "401.5", "402.0", "402.5"],
        [f"{4000 - 1.93 * step:.1f}" for step in range(12)],
    ],
)
def test_a_header_of_years_or_wavelengths(read, names):
    values = np.random.default_rng(0).uniform(900, 1700, (8, len(names)))
    values = values.round(0 if names[0] == "2019" else 1)
    rows = [names, *([f"{value:g}" for value in row] for row in values)]
    table = read("".join(f"site,{','.join(row)}\n" for row in rows))
    assert table.features == tuple(names)
    assert np.array_equal(table.values, values)
