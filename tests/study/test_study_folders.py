import errno
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import get_ident

import pytest
from filelock import FileLock

import kmexp
from kmexp.core.engine.threads import threads
from kmexp.errors import KmexpError
from kmexp.study.files.journal import Journal
from kmexp.study.files.ownership import record
from kmexp.study.results import Results
from kmexp.study.runner import run_study
from kmexp.study.work import Work

pytestmark = pytest.mark.usefixtures("blobs")
OUT = Path("out")
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def fitted(monkeypatch):
    """Every fit that is run."""
    fits, fit = [], Work.fit
    monkeypatch.setattr(Work, "fit", lambda *given: fits.append(given[1:]) or fit(*given))
    return fits


def fill_disk(path, after, **options):
    append = Journal.append

    def failing(journal, lines):
        if journal.fits >= after:
            raise FULL
        append(journal, lines)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KmexpError, match="No space left"):
        patch.setattr(Journal, "append", failing)
        run_study(path, OUT, 1, **options)


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def test_a_finished_study_is_really_run_again_and_keeps_its_report(config, fitted, contents):
    record(run_study(config(), OUT), ["report.md"])
    for name in "report.md", "notes.txt":
        (OUT / name).write_bytes(b"text")
    before = contents(OUT)
    run_study(config(), OUT)
    assert len(fitted) == 12
    assert contents(OUT) == before


def test_a_change_of_config_or_data_is_refused(config, contents):
    before = contents(run_study(config(), OUT))
    with pytest.raises(KmexpError, match="config differs in seed"):
        run_study(config(seed=1), OUT)
    edit(Path("blobs.csv"), b"\n1", b"\n2")
    with pytest.raises(KmexpError, match="data of blobs have changed"):
        run_study(config(), OUT)
    assert contents(OUT) == before


def test_force_removes_only_kmexps_own_files(config, contents):
    record(run_study(config(trace=True), OUT), ["figures/a.png", "tables/a.csv"])
    for name in "figures/a.png", "tables/a.csv", "figures/mine.png", "report.md", "../outside":
        (OUT / name).parent.mkdir(exist_ok=True)
        (OUT / name).write_bytes(b"kept")
    edit(OUT / ".kmexp-files", b"runs.csv", b"../outside\n.\nruns.csv")
    run_study(config(seed=1), OUT, force=True)
    mine = {"figures/mine.png": b"kept", "report.md": b"kept"}
    assert contents(OUT) == contents(run_study(config(seed=1), "fresh")) | mine
    assert Path("outside").exists()
    assert not (OUT / "tables").exists()


@pytest.mark.parametrize("name", ["runs.csv", "study.json"])
def test_a_users_file_in_the_way_is_refused_or_moved_aside(config, name):
    OUT.mkdir()
    (OUT / name).write_bytes(b"mine")
    with pytest.raises(KmexpError, match="not kmexp's"):
        run_study(config(), OUT)
    assert [path.name for path in OUT.iterdir()] == [name]
    assert len(Results.open(run_study(config(), OUT, force=True)).runs) == 6
    assert (OUT / name.replace(".", ".saved-1.")).read_bytes() == b"mine"


def test_a_bad_or_failed_rerun_keeps_the_earlier_results(config, caplog):
    before = Results.open(run_study(config(), OUT)).runs
    with pytest.raises(KmexpError, match="distinct"):
        run_study(config(k=500), OUT, force=True)
    fill_disk(config(seed=1), after=2, force=True)
    assert Results.open(OUT).runs.equals(before)
    assert "a later study is unfinished" in caplog.text
    assert set(Results.open(run_study(config(seed=1), OUT)).runs["seed"]) == {1}


@pytest.mark.parametrize("name", ["runs.csv", "centroids.csv", "trace.csv", "journal.txt"])
@pytest.mark.parametrize(
    "harm",
    [lambda b: b, lambda b: b[:-3], lambda b: b + b"1 2", lambda b: b[:-9] + b"x" + b[-8:], None],
    ids=["whole", "torn", "longer", "edited", "removed"],
)
def test_resuming_ends_with_the_same_bytes(config, contents, caplog, name, harm):
    path = config(runs=8, trace=True)
    fill_disk(path, after=12)
    with pytest.raises(KmexpError, match="unfinished"):
        Results.open(OUT)
    partial = OUT / "kmexp-unfinished" / name
    if harm:
        partial.write_bytes(harm(partial.read_bytes()))
    else:
        partial.unlink()
    caplog.set_level("INFO", "kmexp")
    run_study(path, OUT, 3)
    assert ("Resuming after" in caplog.text) == bool(harm)
    assert contents(OUT) == contents(run_study(path, "whole"))


def test_an_unfinished_study_is_never_mixed_into_another(config, contents):
    fill_disk(config(), after=2)
    with pytest.raises(KmexpError, match="different, unfinished study"):
        run_study(config(seed=1), OUT)
    run_study(config(seed=1), OUT, force=True)
    assert contents(OUT) == contents(run_study(config(seed=1), "whole"))


@pytest.mark.parametrize("moves", range(1, 8))
def test_a_fault_at_any_step_of_finishing_is_mended_by_a_rerun(config, contents, moves):
    run_study(config(seed=1), OUT)
    left, replace = iter(range(moves)), Path.replace

    def failing(source, target):
        if next(left, None) is None:
            raise FULL
        return replace(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(KmexpError, match="No space left"):
            run_study(config(), OUT, force=True)
    assert contents(run_study(config(), OUT, force=True)) == contents(run_study(config(), "whole"))


@pytest.mark.parametrize("name", ["study.json", "runs.csv", "centroids.csv", "points.npz"])
def test_a_file_that_cannot_be_replaced_is_named_and_the_results_stay_whole(config, contents, name):
    before, replace = contents(run_study(config(seed=1), OUT)), Path.replace

    def refusing(source, target):
        if source == OUT / name and target != source:
            raise PermissionError(errno.EACCES, "In use", str(source), None, str(target))
        return replace(source, target)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KmexpError, match=f"{name}: In use"):
        patch.setattr(Path, "replace", refusing)
        run_study(config(), OUT, force=True)
    assert before.items() <= contents(OUT).items()


@pytest.mark.parametrize("moves", [2, 8])
def test_a_kill_while_files_are_swapped_leaves_the_earlier_results(config, moves):
    before = Results.open(run_study(config(seed=1), OUT)).runs
    script = f"""
import os, pathlib, kmexp
left, replace = iter(range({moves})), pathlib.Path.replace
def dying(source, target):
    if os.path.exists("out/.kmexp-moves") and next(left, None) is None:
        os._exit(9)
    return replace(source, target)
pathlib.Path.replace = dying
kmexp.run_study({str(config())!r}, out="out", force=True)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert Results.open(OUT).runs.equals(before)
    assert set(Results.open(run_study(config(), OUT)).runs["seed"]) == {0}


def test_a_file_managers_clutter_leaves_a_folder_empty(config):
    OUT.mkdir()
    for name in ".DS_Store", "._.DS_Store", "Thumbs.db":
        (OUT / name).touch()
    assert ".DS_Store" not in Results.open(run_study(config(), OUT)).manifest.files
    assert (OUT / ".DS_Store").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_ctrl_c_and_a_kill_resume_to_the_same_bytes(config, command, contents):
    path = config(datasets=["g1"], k=[9], runs=2000, centroids=False)
    journal = OUT / "kmexp-unfinished/journal.txt"
    for entries, sent, status in (3, signal.SIGINT, 130), (8, signal.SIGKILL, -9):
        words = [*command, "run", "--config", path, "--out", OUT, "--jobs", "1"]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            while not journal.exists() or journal.read_bytes().count(b"\n") < entries:
                assert process.poll() is None
                time.sleep(0.002)
            process.send_signal(sent)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    assert contents(run_study(path, OUT)) == contents(run_study(path, "whole"))


def test_processes_give_the_same_bytes_as_threads(config, contents, monkeypatch):
    path = config(datasets=["g1"], k=[9], runs=40)
    threaded = contents(run_study(path, "threads", threads=2))
    monkeypatch.setattr("kmexp.study.pools.dispatch._MANY_FITS", 1)
    monkeypatch.setattr("kmexp.study.pools.dispatch.threads", lambda: 2)
    monkeypatch.delattr("kmexp.study.pools.dispatch.thread_pool")
    assert contents(run_study(path, "processes", threads=2)) == threaded


@pytest.mark.parametrize("variable", [None, "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
def test_a_limit_of_one_thread_starts_one_worker_and_no_process(config, monkeypatch, variable):
    workers, run = set(), Work.run
    monkeypatch.setattr("kmexp.study.pools.dispatch._MANY_FITS", 1)
    monkeypatch.setattr(Work, "run", lambda *a: workers.add((get_ident(), threads())) or run(*a))
    if variable:
        monkeypatch.setenv(variable, "1")
    kmexp.run_study(config(runs=40), threads=None if variable else 1)
    assert [limit for _, limit in workers] == [1]


def test_two_runs_cannot_write_one_folder(config):
    OUT.mkdir()
    with FileLock(OUT / ".kmexp-lock"), pytest.raises(KmexpError, match="Another kmexp"):
        run_study(config(), OUT, force=True)


def test_an_unwritable_folder_is_named(config):
    with pytest.raises(KmexpError, match="is a file"):
        run_study(config(), "blobs.csv")
    with pytest.raises(KmexpError, match=r"Cannot write to blobs\.csv.out"):
        run_study(config(), "blobs.csv/out")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("runs.csv", b"converged", b"cycle"),
        ("centroids.csv", b"\n", b""),
        ("points.npz", b"NUMPY", b"NUMPI"),
        ("study.json", b'"runs": 3', b'"runs": 4'),
        ("study.json", b'"runs": 3', b'"runs": "x"'),
        ("study.json", b"{", b"\xff"),
    ],
)
def test_damage_is_named(config, name, old, new):
    edit(run_study(config(), OUT) / name, old, new)
    with pytest.raises(KmexpError, match=f"{name} is damaged or was edited"):
        Results.open(OUT)
    assert len(Results.open(run_study(config(), OUT, force=True)).runs) == 6


def test_missing_files_and_newer_formats_are_named(config):
    with pytest.raises(KmexpError, match="holds no study"):
        Results.open(OUT)
    (run_study(config(), OUT) / "runs.csv").unlink()
    with pytest.raises(KmexpError, match=r"runs\.csv is missing"):
        Results.open(OUT)
    (OUT / "study.json").write_text(json.dumps({"format": 3}), encoding="utf-8")
    with pytest.raises(KmexpError, match=r"format 3.*Upgrade"):
        Results.open(OUT)
    with pytest.raises(KmexpError, match="newer kmexp"):
        run_study(config(), OUT)


def test_mistakes_in_reading_a_folder_are_named(config):
    with pytest.raises(KmexpError, match="named by a path"):
        Results.open(None)
    for read in Results.open, run_study:
        with pytest.raises(KmexpError, match="x" * 300):
            read("x" * 300)
    results = Results.open(run_study(config(), OUT))
    for read in results.dataset, results.scaling, results.true_k:
        with pytest.raises(KmexpError, match="Unknown data set 'other'"):
            read("other")
    with pytest.raises(KmexpError, match="threads must be"):
        results.labels(results.runs.iloc[0], threads=0)
