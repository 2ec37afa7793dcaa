import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmexp
from kmexp import KmexpError
from kmexp.study.results import Results

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(params=["new", "format 1"])
def saved(request, shop, old_fit):
    """A folder that holds a fit."""
    return kmexp.fit(shop, 2).save("out") if request.param == "new" else old_fit


def test_a_loaded_fit_equals_the_one_that_was_saved(shop, contents):
    shop.loc["c5", "age"], shop.loc["c6", "income"] = np.nan, 4e7
    found = kmexp.fit(shop, columns=["age", "income", "kind"], scale="log")
    loaded = kmexp.load(found.save("out"))
    assert isinstance(loaded, kmexp.Clustering)
    assert (loaded.to_dict(), str(loaded)) == (found.to_dict(), str(found))
    assert loaded.labels.tolist() == found.labels.tolist()
    assert loaded.centers.equals(found.centers)
    assert loaded.assign(shop).equals(found.assign(shop))

    written = contents(Path("out"))
    shutil.rmtree("out")
    assert contents(loaded.save("copy")) == written


def test_a_folder_holds_no_pickle_and_no_path(shop, tmp_path, contents):
    folder = kmexp.fit(tmp_path / "shop.csv").save("out")
    for name, content in contents(folder).items():
        assert str(tmp_path).encode() not in content
        assert Path(name).suffix in {".csv", ".json", ".npy", ".npz", ".png", ".html", ".md", ""}
    assert np.load(folder / "labels.npy", allow_pickle=False).shape == (120,)
    assert dict(np.load(folder / "points.npz", allow_pickle=False))["points0"].shape == (120, 3)


def test_a_fit_reads_as_a_study_with_a_run_for_each_candidate(shop):
    found = kmexp.fit(shop, "2..5", scale="log")
    results = Results.open(found.save("out"))
    assert results.runs["sse"].tolist() == found.candidates["sse"].tolist()
    for _, run in results.runs.iterrows():
        offsets = results.dataset("table").points - results.centers(run)[results.labels(run)]
        assert np.square(offsets).sum() == pytest.approx(run["sse"])
    assert results.labels(results.runs.query("k == 3").iloc[0]).tolist() == found.labels.tolist()
    values = results.scaling("table").undo(results.dataset("table").points)
    assert values == pytest.approx(shop[list(found.features)].to_numpy())


def test_a_refit_replaces_its_own_output_and_nothing_else(cli, shop, saved, contents):
    (saved / "notes.txt").write_bytes(b"mine")
    before = contents(saved)
    for table, k in ("shop.csv", 200), (saved / "labels.csv", 3), ("absent.csv", 3):
        assert cli("fit", table, "-k", k, "--out", saved).exit_code == 1
    assert contents(saved) == before
    assert cli("fit", "shop.csv", "-k", 4, "--out", saved).exit_code == 0
    cli("fit", "shop.csv", "-k", 4, "--out", "new")
    assert contents(saved) == contents(Path("new")) | {"notes.txt": b"mine"}


def test_save_never_replaces_the_table_that_was_fitted(saved):
    with pytest.raises(KmexpError, match="would replace"):
        kmexp.fit(saved / "labels.csv").save(saved, force=True)


def test_edited_labels_are_set_aside_and_that_is_said(cli, saved):
    for number in 1, 2:
        edited = (saved / "labels.csv").read_bytes() + b"my own note\n"
        (saved / "labels.csv").write_bytes(edited)
        assert f"labels.saved-{number}.csv" in cli("fit", "shop.csv", "--out", saved).stderr
        assert (saved / f"labels.saved-{number}.csv").read_bytes() == edited
    assert cli("fit", "shop.csv", "--out", saved, "-k", 5).stderr == ""


def test_edits_survive_loading_and_saving_and_a_later_fit(shop, saved, contents):
    edited = (saved / "labels.csv").read_bytes() + b"my own note\n"
    (saved / "labels.csv").write_bytes(edited)
    kmexp.load(saved).save(saved)
    kmexp.fit(shop).save(saved)
    assert edited in contents(saved).values()


def test_edits_survive_in_a_copy_of_the_folder(shop, saved, contents):
    edited = (saved / "labels.csv").read_bytes() + b"my own note\n"
    (saved / "labels.csv").write_bytes(edited)
    copy = kmexp.load(saved).save("copy")
    kmexp.fit(shop).save(copy)
    assert edited in contents(copy).values()


def test_replacing_a_fit_of_other_data_is_said(blobs, saved, caplog):
    kmexp.fit(blobs).save(saved)
    assert "other data" in caplog.text
    assert "income" in caplog.text


def test_a_file_is_other_data_once_it_changes_and_not_for_other_options(cli, shop):
    shop.loc["c1", "age"] = -7
    shop.to_csv("shop.csv", index=False)
    for options in [], ["--exclude", "visits"], ["--missing", "-7"]:
        assert "other data" not in cli("fit", "shop.csv", *options).stderr
    shop.loc["c2", "visits"] += 1
    shop.to_csv("shop.csv", index=False)
    assert "other data: shop.csv, with 120 rows" in cli("fit", "shop.csv").stderr


@pytest.mark.parametrize("name", ["labels.csv", "runs.csv", "study.json"])
def test_a_file_that_cannot_be_replaced_is_named_and_all_stays_whole(
    shop, saved, contents, monkeypatch, name
):
    replace, before = Path.replace, contents(saved)

    def refuse_if_open(source, target):
        if saved / name in (source, target):
            raise PermissionError(13, "Permission denied", str(source), None, str(target))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_if_open)
    with pytest.raises(KmexpError, match=name):
        kmexp.fit(shop, 4).save(saved)
    assert contents(saved) == before


@pytest.mark.parametrize(
    "stage",
    [
        "kmexp.api.fitting.select",
        "kmexp.report.figures.canvas.render",
        "kmexp.data.tables.table.Table.write",
        "kmexp.study.files.draft.Draft.keep_points",
    ],
)
@pytest.mark.parametrize(
    ("fault", "message"), [(KeyboardInterrupt, "Aborted!"), (MemoryError, "not enough memory")]
)
def test_a_fault_in_any_stage_is_one_line_and_replaces_nothing(
    cli, shop, contents, monkeypatch, stage, fault, message
):
    before = contents(kmexp.fit(shop, 2).save("out"))

    def fail(*_):
        raise fault

    monkeypatch.setattr(stage, fail)
    result = cli("fit", "shop.csv", "--out", "out")
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.strip().splitlines()) == 1
    assert contents(Path("out")) == before


def test_a_study_is_no_fit_and_is_replaced_only_by_force(blobs, config):
    kmexp.run_study(config(), out="study")
    with pytest.raises(KmexpError, match="no chosen clustering"):
        kmexp.load("study")
    with pytest.raises(KmexpError, match="`force=True`"):
        kmexp.fit(blobs).save("study")
    assert kmexp.load(kmexp.fit(blobs).save("study", force=True)).k == 3


@pytest.mark.parametrize("folder", ["absent", "shop.csv", ".", None])
def test_what_is_no_fit_is_not_loaded(shop, folder):
    with pytest.raises(KmexpError):
        kmexp.load(folder)


def test_a_damaged_model_is_refused_by_name(shop):
    model = kmexp.fit(shop).save("out") / "model.json"
    model.write_bytes(model.read_bytes().replace(b"1", b"2"))
    with pytest.raises(KmexpError, match=r"model\.json is damaged"):
        kmexp.load("out")


def test_a_fit_loads_without_the_files_that_users_may_edit(shop):
    found = kmexp.fit(shop)
    for name in "labels.csv", "clusters.csv":
        (found.save(name) / name).unlink()
        loaded = kmexp.load(name)
        assert loaded.labels.tolist() == found.labels.tolist()
        assert "cluster" in pd.read_csv(loaded.save("copy") / name)


def test_a_format_1_fit_loads_whole_and_is_left_unchanged(old_fit, contents):
    before, found = contents(old_fit), kmexp.load(old_fit)
    choice = json.loads((old_fit / "choice.json").read_bytes())
    assert (found.k, found.verdict, found.scale) == (3, "groups", "standard")
    assert found.centers.to_numpy().tolist() == choice["centers"]
    assert found.candidates["sse"].tolist() == [each["sse"] for each in choice["candidates"]]
    assert found.labels.tolist() == pd.read_csv(old_fit / "labels.csv").cluster.fillna(-1).tolist()
    assert "earlier kmexp" in found.warnings[0]
    assert contents(old_fit) == before
    assert kmexp.load(found.save("copy")).labels.tolist() == found.labels.tolist()


def test_format_1_labels_survive_renaming_and_say_when_rows_cannot_be_placed(old_fit):
    labels, rows = kmexp.load(old_fit).labels, pd.read_csv(old_fit / "labels.csv")
    rows["cluster"] = rows["cluster"].map({0: "gold", 1: "silver", 2: "bronze"})
    rows.to_csv(old_fit / "labels.csv", index=False)
    assert kmexp.load(old_fit).labels.tolist() == labels.tolist()
    rows.sort_values("age").to_csv(old_fit / "labels.csv", index=False)
    found = kmexp.load(old_fit)
    assert found.labels.tolist() == labels[labels >= 0].tolist()
    assert "skip the 1 row" in found.notes[-1]


@pytest.mark.parametrize("words", [["report"], ["plot", "convergence"], ["plot", "clusters"]])
def test_the_report_commands_take_a_fit(cli, saved, words):
    shutil.rmtree(saved / "figures", ignore_errors=True)
    assert cli(*words, saved).exit_code == 0
    assert list(saved.glob("figures/*.png"))
