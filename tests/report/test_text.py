import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kmexp.report.blocks import Column, ReportTable
from kmexp.report.markdown import markdown
from kmexp.report.terminal import terminal
from kmexp.report.text import amounts, one_line, percent, text_columns

PARSER = MarkdownIt().enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|$&~#@!-+=.:;1a \n", "&amp;", "<b>", "1. ", "http://a.b", "---"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def shown(source):
    """The text of each paragraph or cell, which must hold no markup."""
    inlines = [token.children for token in PARSER.parse(source) if token.type == "inline"]
    assert {child.type for children in inlines for child in children} <= {
        "text",
        "em_open",
        "em_close",
    }
    return ["".join(child.content for child in children) for children in inlines]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts)
def test_any_text_stays_text_in_markdown(text):
    assert shown(markdown(text)) == [one_line(text)]
    table = ReportTable("caption", pd.DataFrame({text: [text]}))
    assert shown(markdown(table)) == ["caption", one_line(text), one_line(text)]


def test_the_terminal_gets_no_control_codes():
    text = terminal(["a\x1b[2Jb", ReportTable("c", pd.DataFrame({"x\x1b": ["y\r\nz"]}))])
    assert text.splitlines() == ["a [2Jb", "", "c", "x", "y z"]


def test_columns_line_up_under_wide_characters():
    table = ReportTable("", [Column("城市", ["東京", "Oslo1"]), Column("n", [1200, None])])
    assert terminal([table]).splitlines() == ["城市       n", "東京   1,200", "Oslo1      –"]


def test_symbols_are_spelled_out_where_they_cannot_be_encoded(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    table = ReportTable("ρ ≥ −1", [Column("η²", [0.5]), Column("k × run", [2])])
    assert terminal([table]).splitlines() == ["rho >= -1", "eta²  k × run", " 0.5        2"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.00376543, 3.908722, np.nan], ["0.003765", "3.909", "–"]),
        ([795, 80_000], ["795", "80,000"]),
        ([1e9 + 0.25, 1e9 + 0.75], ["1,000,000,000.25", "1,000,000,000.75"]),
        ([-0.0, 1e-40], ["0", "1e-40"]),
    ],
)
def test_numbers_keep_the_digits_that_tell_them_apart(values, expected):
    (column,) = text_columns(ReportTable("", pd.DataFrame({"x": values})))
    assert (column.values, column.numeric) == (expected, True)


@pytest.mark.parametrize(
    ("values", "spread", "expected"),
    [
        ([0.0025, 9.0171], 4.6, ["0.0", "9.0"]),
        ([35_979.4, None], 21_000, ["35,979", "–"]),
        ([1968.84, 1970.8], 12, ["1968.8", "1970.8"]),
        ([-0.0004, 0.0312], 0.05, ["0.000", "0.031"]),
        ([1.234e-9, 5e-9], 1e-9, ["1.23e-09", "5e-09"]),
    ],
)
def test_amounts_have_the_decimals_that_their_spread_calls_for(values, spread, expected):
    assert amounts(values, spread) == expected


def test_a_share_never_rounds_to_none_or_all():
    shares = [0, 0.0004, 0.004, 0.5, 0.996, 0.9996, 1]
    assert list(map(percent, shares)) == ["0%", "<0.1%", "0.4%", "50%", "99.6%", ">99.9%", "100%"]


def test_accents_take_no_column():
    table = ReportTable("", [Column("a", ["e\u0301", "xy"]), Column("n", [1, 2])])
    assert terminal([table]).splitlines()[1:] == ["e\u0301   1", "xy  2"]
