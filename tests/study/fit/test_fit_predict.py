import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import kmexp
from kmexp import KmexpError
from kmexp.core.geometry.metrics import METRICS

pytestmark = pytest.mark.usefixtures("no_figures")

NUMBERS = ["age", "income", "visits"]
ADDED = ["cluster", "distance_to_center", "far_from_clusters"]


@pytest.fixture
def found(shop):
    return kmexp.fit(shop, scale="standard")


@pytest.fixture
def folder(found):
    return found.save("out")


def messy_table(rng):
    """Groups in mixed units, with blanks, a missing-value code, a wild value and text."""
    rows, width = rng.randint(60, 200), rng.randint(4, 7)
    values = rng.gamma(3, size=(rows, width)) + 9 * np.eye(width)[rng.randint(3, size=rows)]
    values = (values * 10.0 ** rng.randint(2, size=width)).round(3)
    values[rng.choice(rows, 6), rng.randint(width, size=6)] = np.nan
    values[rng.choice(rows, 3), 1] = -999
    values[rng.randint(rows), 2] = 123_456.7
    table = pd.DataFrame(values).add_prefix("x")
    return table.assign(
        town=rng.choice(["Ayr", "Bath", "Cork", None], rows, p=[0.4, 0.3, 0.2, 0.1])
    )


@pytest.mark.parametrize("scale", ["auto", "none", "standard", "minmax", "log"])
@pytest.mark.parametrize("metric", METRICS)
def test_the_fitted_rows_get_their_labels_back_in_any_order_and_company(metric, scale):
    rng = np.random.RandomState(list(f"{metric} {scale}".encode()))
    table = messy_table(rng)
    found = kmexp.fit(
        table,
        rng.choice([None, 2, 7]),
        columns=list(table) if rng.randint(2) else None,
        metric=metric,
        scale=scale,
        center=rng.choice(["mean", "median"]),
    )
    assert (found.labels >= 0).all()
    loaded = kmexp.load(found.save("out"))
    assert loaded.predict(table).equals(found.labels)
    assert loaded.predict("out/labels.csv").tolist() == found.labels.tolist()
    some = table.iloc[rng.permutation(len(table))[:9], ::-1]
    assert loaded.predict(some).equals(found.labels[some.index])
    for row in table.index[table.isna().any(axis=1)][:3]:
        assert loaded.predict(table.loc[row]).tolist() == [found.labels[row]]


def test_a_fit_that_chose_on_a_sample_gives_back_every_label():
    points = np.random.RandomState(0).normal(size=(15_000, 8)).astype(np.float32)
    found = kmexp.fit(points, 5)
    assert found.predict(points).tolist() == found.labels.tolist()


def test_new_rows_go_to_the_nearest_center_on_the_fitted_scale(shop, found):
    values = shop[NUMBERS]
    draws = np.random.RandomState(1).uniform(values.min(), values.max(), (200, 3))
    spread, rows = values.std(ddof=0), pd.DataFrame(draws, columns=NUMBERS)
    distances, assigned = cdist(rows / spread, found.centers / spread), found.assign(rows)
    assert assigned["cluster"].tolist() == distances.argmin(axis=1).tolist()
    assert assigned["distance_to_center"].to_numpy() == pytest.approx(distances.min(axis=1))
    assert (assigned["cluster"] != cdist(rows, found.centers).argmin(axis=1)).any()


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "tsv", "xlsx", "parquet"])
def test_any_file_is_matched_by_the_names_of_its_columns(shop, found, suffix, caplog):
    rows, path = (
        shop.iloc[:, ::-1].rename(columns={"age": "AGE"}).assign(extra=1.5),
        f"new.{suffix}",
    )
    write = {"xlsx": rows.to_excel, "parquet": rows.to_parquet}.get(suffix, rows.to_csv)
    write(path, index=False, **({"sep": "\t", "decimal": ","} if suffix == "tsv" else {}))
    assert found.predict(path).tolist() == found.labels.tolist()
    assert "extra" not in caplog.text


def test_columns_without_names_are_matched_by_position(shop, found):
    array, labels = shop[NUMBERS].to_numpy(), found.labels.tolist()
    shop.to_csv("bare.csv", index=False, header=False)
    assert found.predict(array).tolist() == found.predict("bare.csv").tolist() == labels
    assert kmexp.fit(array, scale="standard").predict(shop[NUMBERS]).tolist() == labels
    for fitted in found, kmexp.fit(array):
        for width in 2, 4:
            with pytest.raises(KmexpError, match=f"{width} columns"):
                fitted.predict(np.random.RandomState(0).normal(size=(5, width)))


def test_one_row_is_taken_in_every_form(shop, found):
    banker = {"visits": 4, "age": 44, "income": 82_000}
    Path("one.csv").write_text("age,income,visits\n44,82000,4\n", encoding="utf-8")
    flat = [44, 82_000, 4]
    for row in banker, [banker], pd.Series(banker), flat, tuple(flat), np.array(flat), "one.csv":
        assert list(found.predict(row)) == [1]
    for row in next(shop.iloc[:, ::-1].itertuples()), shop.to_records()[0]:
        assert found.predict(row).tolist() == [found.labels["c0"]]
    assert found.predict([44, None, 4]).tolist() == [1]
    assert found.predict(shop.loc["c7"]).to_dict() == {"c7": found.labels["c7"]}


def test_a_flat_sequence_is_a_column_for_a_fit_of_one_feature(shop):
    found = kmexp.fit(shop["age"], 3)
    assert found.predict([24, 44, 66]).tolist() == [0, 1, 2]
    assert found.predict(shop["age"]).equals(found.labels)
    assert found.predict(shop.loc["c7"]).tolist() == [found.labels["c7"]]


def test_new_rows_are_never_taken_for_totals_row_numbers_or_codes(found):
    sums = pd.DataFrame({"age": [1, 2, 3, 4, 10], "income": [9999] * 4 + [39_996]})
    sums["visits"] = [1, 2, 3, 4, 10]
    one_by_one = [found.assign(row).iloc[0].tolist() for _, row in sums.iterrows()]
    assert found.assign(sums).to_numpy().tolist() == one_by_one


def test_every_absent_column_is_named(shop, found):
    with pytest.raises(KmexpError, match=r"'age'.*'visits'"):
        found.predict(shop.drop(columns=["age", "visits"]))


def test_a_bad_cell_is_named(shop, found):
    with pytest.raises(KmexpError, match=r"'age'.*'old'"):
        found.predict(shop.assign(age="old"))


def test_blanks_are_said_and_only_a_row_with_no_value_has_no_cluster(shop, found, caplog):
    rows = shop.assign(income=np.nan)
    rows.loc["c0", NUMBERS] = np.nan
    assert found.predict(rows).tolist() == [-1, *found.labels[1:]]
    assert "119 rows with a missing value in 'income'" in caplog.text


def test_an_unseen_category_is_said_and_its_row_goes_by_the_other_columns(shop, caplog):
    found = kmexp.fit(shop, columns=["age", "visits", "kind"])
    assert found.predict({"age": 66, "visits": 7, "kind": "pilot"}).tolist() == [2]
    assert "never saw 'pilot' in 'kind'" in caplog.text


def test_a_fits_missing_code_is_missing_in_new_rows_too(shop):
    found = kmexp.fit(shop, missing=-1)
    coded, blank = (found.assign([44, income, 4]) for income in (-1, None))
    assert coded.equals(blank)


def test_a_row_that_leaves_its_decimal_mark_open_is_read_as_the_fitted_file_was(shop):
    shop.to_csv("de.csv", index=False, sep="\t", decimal=",")
    Path("one.csv").write_text("age\tincome\tvisits\n44\t82.000\t4\n", encoding="utf-8")
    found = kmexp.fit("de.csv")
    assert found.assign("one.csv").equals(found.assign([44, 82_000, 4]))
    assert found.assign("one.csv", decimal=".").equals(found.assign([44, 82, 4]))


def test_only_far_rows_are_pointed_out(shop, found, caplog):
    assert not found.assign(shop)["far_from_clusters"].any()
    assert caplog.text == ""
    shop.loc["c2", "age"] = 240
    assert found.assign(shop).query("far_from_clusters").index.tolist() == ["c2"]
    assert "Far from every cluster" in caplog.text


@pytest.mark.parametrize("rows", [None, [], {"age": [1, 2], "income": [1]}, [1, 2], "absent.csv"])
def test_what_is_no_table_is_refused(found, rows):
    with pytest.raises(KmexpError):
        found.predict(rows)


def test_the_command_prints_only_csv_and_its_notes_apart(cli, shop, found, folder):
    shop.loc["c2", "age"] = 240
    shop.to_csv("new.csv", index=False)
    result = cli("predict", folder, "new.csv")
    rows = pd.read_csv(io.StringIO(result.stdout)).set_axis(shop.index)
    assert list(rows) == [*shop, *ADDED]
    pd.testing.assert_frame_equal(rows, shop.join(found.assign(shop)), rtol=1e-5)
    assert "line 4" in result.stderr

    saved = cli("predict", folder, "new.csv", "--out", "later/rows.csv")
    assert saved.stdout == ""
    assert Path("later/rows.csv").read_bytes() == result.stdout_bytes


def test_the_command_replaces_neither_its_input_nor_the_fit(cli, folder, contents):
    Path("link.csv").symlink_to("shop.csv")
    before = contents(Path())
    for out in "shop.csv", "./shop.csv", "link.csv", "out/labels.csv", "out", "rows.xlsx":
        result = cli("predict", folder, "shop.csv", "--out", out)
        assert result.exit_code == 1
        assert "--out" in result.stderr
    assert cli("predict", folder, "absent.csv", "--out", "shop.csv").exit_code == 1
    assert contents(Path()) == before


def test_another_file_at_out_is_set_aside(cli, folder):
    Path("rows.csv").write_bytes(b"mine")
    assert "rows.saved-1.csv" in cli("predict", folder, "shop.csv", "--out", "rows.csv").stderr
    assert "saved" not in cli("predict", folder, "shop.csv", "--out", "rows.csv").stderr
    assert Path("rows.saved-1.csv").read_bytes() == b"mine"


def test_a_format_1_fit_gives_back_its_labels(cli, old_fit, contents):
    before, written = contents(old_fit), pd.read_csv(old_fit / "labels.csv")["cluster"]
    result = cli("predict", old_fit, "old/shop.csv")
    predicted = pd.read_csv(io.StringIO(result.stdout))["cluster"]
    # The row that was left out for its blank is of the same kind as the one five rows earlier.
    assert predicted.tolist() == written.fillna(written[1]).tolist()
    assert "line 8" in result.stderr
    assert contents(old_fit) == before
