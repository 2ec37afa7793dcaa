import re
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import kmexp
from kmexp.errors import KmexpError
from kmexp.study.results import Results
from kmexp.study.runner import run_study

pytestmark = pytest.mark.usefixtures("blobs", "mine")
TABLE = {"datasets": {"path": "blobs.csv", "labels": "kind"}, "k": [2, 3], "runs": 3}
OWN = {
    "indices": ["dunn", {"function": "mine:ball_hall", "better": "lower"}],
    "init": ["random", "mine:random_partition"],
}


def ball_hall(points, labels):
    return np.mean([points[labels == c].var(axis=0).sum() for c in np.unique(labels)])


def index_of(function, **more):
    return {**TABLE, "indices": {"function": function, "better": "lower", **more}}


def test_own_functions_give_a_column_and_a_value_of_init(blobs):
    results = Results.open(run_study({**TABLE, **OWN, "max_iter": 1}, "out"))
    assert set(results.runs["init"]) == {"random", "random_partition"}
    assert [index.higher_is_better for index in results.indices.values()] == [True, False]
    matches = []
    for row in results.runs.to_dict("records"):
        labels = results.labels(row)
        assert row["ball_hall"] == pytest.approx(ball_hall(blobs, labels))
        if row["init"] == "random_partition":
            groups = np.random.RandomState([0, row["run"]]).permutation(90) % row["k"]
            start = np.array([blobs[groups == c].mean(axis=0) for c in range(row["k"])])
            nearest = np.linalg.norm(blobs[:, None] - start, axis=2).argmin(axis=1)
            if len(set(nearest)) == row["k"]:  # otherwise an empty cluster was refilled
                matches.append(np.array_equal(labels, nearest))
    assert set(matches) == {True}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_folder_is_read_and_reported_without_running_its_code(cli, config, command, metric):
    path = config(**OWN, metrics=metric, restarts=[1, 4], centroids=False, max_iter=2)
    subprocess.run([*command, "run", "--config", path, "--out", "out"], check=True)
    Path("mine.py").write_text("open('ran', 'w')", encoding="utf-8")
    Path("out/mine.py").write_text("open('ran', 'w')", encoding="utf-8")
    results = Results.open("out")
    for row in results.runs.to_dict("records"):
        points = results.space(row).points
        offsets = points - results.centers(row)[results.labels(row)]
        assert (offsets**2).sum() == pytest.approx(row["sse"])
    assert cli("report", "out").exit_code == 0
    assert not Path("ran").exists()


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/config.md").read_text(encoding="utf-8")
    code, config = re.findall(r"```\w+\n(.*?)```", page.partition("## Your own")[2], re.DOTALL)
    Path("mine.py").write_text(code, encoding="utf-8")
    Path("example.toml").write_text(f"{config}runs = 1", encoding="utf-8")
    runs = kmexp.run_study("example.toml")
    assert len(runs) == 20
    assert (runs["ball_hall"] > 0).all()


def test_restarts_are_an_axis_and_a_column_only_when_asked_for():
    grid = {"datasets": "g1", "k": 15, "init": "random", "runs": 4}
    plain, both = kmexp.run_study(grid), kmexp.run_study({**grid, "restarts": [1, 20]})
    once, often = (runs for _, runs in both.groupby("restarts"))
    assert "restarts" not in plain
    assert once.drop(columns="restarts").equals(plain)
    assert (often["sse"].to_numpy() <= once["sse"].to_numpy()).all()
    assert often["sse"].mean() < once["sse"].mean()


def test_a_callable_stands_for_the_string():
    lock = threading.Lock()

    def unpicklable(points, labels):
        with lock:
            return ball_hall(points, labels)

    expected = kmexp.run_study(index_of("mine:ball_hall"))["ball_hall"].to_numpy()
    for function, name in [
        (ball_hall, "ball_hall"),
        (partial(ball_hall), "ball_hall"),
        (lambda points, labels: ball_hall(points, labels), "lambda"),
        (unpicklable, "unpicklable"),
    ]:
        assert kmexp.run_study(index_of(function))[name].to_numpy() == pytest.approx(expected)


def test_an_installed_module_serves_too(blobs):
    metrics = pytest.importorskip("sklearn.metrics")
    own = {"function": "sklearn.metrics:silhouette_score", "better": "higher"}
    runs = kmexp.run_study({**TABLE, "indices": ["silhouette", own]})
    assert runs[metrics.silhouette_score.__name__].tolist() == pytest.approx(runs["silhouette"])


def test_a_file_hides_no_module_and_may_import_a_package_beside_it():
    Path("tools").mkdir()
    Path("tools/__init__.py").write_text("from .numbers import SEVEN", encoding="utf-8")
    Path("tools/numbers.py").write_text("SEVEN = 7", encoding="utf-8")
    text = "def f(points, labels):\n    import tools.numbers\n    return tools.SEVEN"
    Path("random.py").write_text(text, encoding="utf-8")
    assert set(kmexp.run_study(index_of("random:f"))["f"]) == {7}
    assert hasattr(sys.modules["random"], "shuffle")
    assert not list(Path().rglob("__pycache__"))


@pytest.mark.parametrize("reference", ["lib.one:f", "lib.one.py:f"])
def test_a_subfolder_needs_no_init_file(reference):
    Path("lib").mkdir()
    Path("lib/one.py").write_text("from . import two\nf = lambda *_: two.X", encoding="utf-8")
    Path("lib/two.py").write_text("X = 2", encoding="utf-8")
    assert set(kmexp.run_study(index_of(reference))["f"]) == {2}
    assert "lib" not in sys.modules


def test_a_module_keeps_its_own_name():
    """Pickles, and Numba's cache, find a module again by that name."""
    text = "import pickle\nf = lambda *_: pickle.dumps(g).count(b'named') + len(__name__)"
    Path("named.py").write_text(f"def g(): pass\n{text}", encoding="utf-8")
    assert set(kmexp.run_study(index_of("named:f"))["f"]) == {1 + len("named")}


def test_processes_give_the_same_bytes(contents, monkeypatch):
    study = {**TABLE, **OWN, "indices": [*OWN["indices"], {"function": ball_hall, "name": "b"}]}
    threaded = contents(run_study(study, "threads", 1))
    for limit in "_TRIAL_SECONDS", "_LONG_SECONDS":
        monkeypatch.setattr(f"kmexp.study.pools.dispatch.{limit}", 0)
    monkeypatch.setattr("kmexp.study.pools.dispatch.threads", lambda most: 2)
    monkeypatch.delitem(sys.modules, "kmexp.study.pools.processes", raising=False)
    assert contents(run_study(study, "processes")) == threaded
    assert "kmexp.study.pools.processes" in sys.modules


def test_a_function_stays_on_the_callers_thread_with_one_thread_of_blas():
    def pools():
        return {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}

    seen, before, lock = set(), pools(), threading.Lock()

    def index(points, labels):
        with lock:  # which also keeps it from being sent to processes
            seen.update([threading.current_thread(), *pools()])
        return 1

    kmexp.run_study(index_of(index), threads=2)
    assert seen - {1} == {threading.current_thread()}
    assert pools() == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_ctrl_c_does_not_wait_for_a_slow_function(config, command):
    text = "import time\ndef f(points, k, rng):\n    print(flush=True)\n    time.sleep(600)"
    Path("slow.py").write_text(text, encoding="utf-8")
    words = [*command, "run", "--config", config(init="slow:f")]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()


def interrupt(study):
    def progress(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(study, "out", 1, progress=progress)


@pytest.mark.parametrize("file", ["mine.py", "helper.py"])
@pytest.mark.parametrize("begin", [interrupt, lambda study: run_study(study, "out")])
def test_a_changed_file_is_noticed(begin, file):
    begin(index_of("mine:ball_hall"))
    before = kmexp.run_study(index_of("mine:ball_hall"))["ball_hall"]
    Path(file).write_bytes(Path(file).read_bytes().replace(b"1.0", b"2.0"))
    with pytest.raises(KmexpError, match="code of the index mine:ball_hall has changed"):
        run_study(index_of("mine:ball_hall"), "out")
    after = kmexp.run_study(index_of("mine:ball_hall"), out="out", force=True)["ball_hall"]
    assert after.tolist() == pytest.approx(2 * before)


@pytest.mark.parametrize("later", [1, 2])
def test_a_callable_resumes_only_if_it_is_the_same(caplog, later):
    def constant(value):
        return index_of(lambda points, labels: value, name="constant")

    caplog.set_level("INFO", "kmexp")
    interrupt(constant(1))
    assert set(kmexp.run_study(constant(later), out="out")["constant"]) == {later}
    assert ("Resuming" if later == 1 else "Starting over") in caplog.text


INDEX, START = "def f(points, labels):\n    ", "def f(points, k, rng):\n    "
FAILURES = [
    ("indices", None, "no module bad"),
    ("indices", "def f(:", "SyntaxError: invalid syntax (bad.py, line 1)"),
    ("indices", "\nimport absent", "No module named 'absent' (bad.py, line 2)"),
    ("indices", "raise SystemExit(3)", "SystemExit"),
    ("indices", "g = f = 1", "bad has no function f"),
    ("indices", INDEX + "return 1 / 0", "division by zero (bad.py, line 2). This was run 1 on"),
    ("indices", INDEX + "raise ValueError('two\\nlines')", "two lines"),
    ("indices", INDEX + "raise SystemExit", "tried to exit (bad.py, line 2)"),
    ("indices", INDEX + "return labels", "one number"),
    ("indices", INDEX + "pass", "one number, not None"),
    ("indices", INDEX + "points -= 1", "read-only"),
    ("indices", INDEX + "labels.sort()", "read-only"),
    ("indices", START + "pass", "missing 1 required"),
    ("init", START + "return points[:1]", "but k is 2"),
    ("init", START + "return points[:k, :1]", "2 features"),
    ("init", START + "return points[:k] * float('nan')", "missing"),
    ("init", START + "rng.shuffle(points)", "read-only"),
    ("init", START + "pass", ""),
]


@pytest.mark.parametrize(("key", "text", "message"), FAILURES)
def test_a_failure_is_named_in_one_message(cli, config, key, text, message):
    if text:
        Path("bad.py").write_text(text, encoding="utf-8")
    entry = {"function": "bad:f", "better": "lower"} if key == "indices" else "bad:f"
    result = cli("run", "--config", config(**{key: [entry]}))
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "bad:f" in line
    assert message in line
    assert not Path("results").exists()


def test_an_index_that_returns_nan_is_undefined_and_named(caplog):
    runs = kmexp.run_study(index_of(lambda p, labels: [np.nan, 1][labels.max() - 1], name="f"))
    assert runs["f"].isna().tolist() == [True] * 3 + [False] * 3
    assert caplog.messages == [
        "The index f returned NaN or infinity for 3 fits, where its cells are left empty."
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"indices": "mine:dunn"}, "index mine:dunn cannot be called 'dunn'"),
        ({"indices": "mine:sse"}, "name is taken"),
        ({"init": "mine:random"}, "name is taken"),
        ({"indices": ["mine:f", "other:f"]}, "name is taken"),
        ({"indices": {"function": "mine:f", "name": "=1"}}, "is no name"),
        ({"indices": {"function": "mine.py"}}, "as a function"),
        ({"indices": {"function": "mine:f", "better": "less"}}, '"higher" or "lower"'),
        ({"init": {"function": "mine:f", "better": "lower"}}, "Unknown key in init 'better'"),
        ({"functions": []}, "Unknown key 'functions'"),
        ({"restarts": 0}, r"restarts\[0\] is wrong"),
        ({"restarts": []}, "restarts is empty"),
    ],
)
def test_a_bad_entry_is_refused(settings, message):
    with pytest.raises(KmexpError, match=message):
        kmexp.run_study({**TABLE, **settings})
