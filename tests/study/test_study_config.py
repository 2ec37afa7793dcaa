from pathlib import Path

import pytest
from msgspec.structs import replace

from kmexp.errors import KmexpError
from kmexp.study.config import find_config, read_config
from kmexp.study.k_values import values_of_k
from kmexp.study.runner import run_study

GOOD = 'datasets = ["g1"]\nk = [2]\n'
MISTAKES = {
    GOOD + "metric = ['euclidean']": "Unknown key 'metric'. Did you mean 'metrics'?",
    GOOD + "metrics = ['manhatan']": "Did you mean 'manhattan'?",
    GOOD + "init = ['kmeans+']": "Did you mean 'kmeans++'?",
    GOOD + "center = ['medain']": "Did you mean 'median'?",
    GOOD + "indices = ['Dunn']": "Did you mean 'dunn'?",
    GOOD + "metrics = []": "metrics is empty",
    GOOD + "metrics = ['cosine', 'cosine']": "'cosine' more than once",
    GOOD + "metrics = [1]": "metrics[0] is wrong",
    GOOD + "runs = 0": "runs is wrong. Expected int >= 1",
    GOOD + "runs = 2.5": "runs is wrong",
    GOOD + "runs = true": "runs is wrong",
    GOOD + "seed = -1": "seed is wrong",
    GOOD + "seed = 4294967296": "seed is wrong",
    GOOD + "trace = 'yes'": "trace is wrong",
    GOOD + "runs = 1000000000000": "Too many fits",
    GOOD + "init = ['truth']": "only at the true k. Add 15",
    GOOD + "k = [3]": "not valid TOML",
    "datasets = [g1]": "not valid TOML",
    "": "'datasets' is missing",
    "datasets = ['g1']": "'k' is missing",
    "datasets = ['g1']\nk = [0]": "1 or more",
    "datasets = ['g1']\nk = [2.5]": "k[0] is wrong",
    "datasets = ['g1']\nk = '5..2'": "is empty",
    "datasets = ['g1']\nk = '2-5'": "Cannot read '2-5' as k",
    "datasets = ['g1']\nk = '1..99999999999'": "Too many values of k",
    "datasets = ['g1']\nk = 'truth-20'": "1 or more",
    "datasets = ['g1']\nk = 5001": "only 5000 distinct points",
    "k = 2\ndatasets = ['irsi']": "Did you mean 'iris'?",
    "k = 2\ndatasets = ['mine.csv']": '{ path = "mine.csv" }',
    "k = 2\ndatasets = [3]": "datasets[0]",
    "k = 2\ndatasets = ['g1', 'g1']": "'g1' more than once",
    "k = 2\ndatasets = [{ path = 'absent.csv' }]": "absent.csv",
    "k = 2\ndatasets = [{ path = 'blobs.csv', label = 'kind' }]": "Did you mean 'labels'?",
    "k = 2\ndatasets = [{ path = 'blobs.csv', scale = 'standart' }]": "Did you mean 'standard'?",
    "k = 2\ndatasets = [{ name = 'g1', columns = ['z'] }]": "Unknown column 'z'",
    "k = 'truth'\ndatasets = [{ path = 'blobs.csv' }]": "no true classes",
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.items())
def test_a_mistake_gets_one_message_and_writes_nothing(cli, blobs, text, message):
    Path("bad.toml").write_text(text, encoding="utf-8")
    result = cli("run", "--config", "bad.toml")
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert message in result.stderr.splitlines()[-1]
    assert not Path("results").exists()


def test_an_unknown_config_suggests_the_nearest():
    with pytest.raises(KmexpError, match=r"no file papr\. Did you mean 'paper'"):
        find_config("papr")


def test_a_config_must_be_utf_8_with_or_without_a_mark():
    Path("a.toml").write_text(GOOD, encoding="utf-8-sig")
    assert read_config(Path("a.toml")).k == (2,)
    Path("a.toml").write_text(GOOD, encoding="utf-16")
    with pytest.raises(KmexpError, match="as UTF-8"):
        read_config(Path("a.toml"))


def test_the_built_in_configs_are_valid_and_share_the_papers_grid():
    built_in = {path.stem: read_config(path) for path in find_config("paper").parent.glob("*.toml")}
    manual = (Path(__file__).parents[2] / "docs/config.md").read_text(encoding="utf-8")
    assert [name for name in built_in if f"| `{name}` |" not in manual] == []
    paper = built_in["paper"]
    assert replace(built_in["demo"], datasets=paper.datasets) == paper
    assert built_in["replication"] == replace(paper, runs=1000, centroids=False)


def test_k_may_be_ranges_and_counted_from_the_truth():
    assert values_of_k([9, "2..4", "3"], None) == (9, 2, 3, 4)
    assert values_of_k(["truth-5..truth + 1"], 3) == (1, 2, 3, 4)


def test_paths_are_relative_to_the_config(config, blobs, monkeypatch, tmp_path):
    path = config()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert (run_study(path) / "runs.csv").is_file()


def test_a_huge_range_is_refused_before_it_is_listed():
    with pytest.raises(KmexpError, match="Too many values in range"):
        run_study({"datasets": "g1", "k": range(2, 10**12)})
