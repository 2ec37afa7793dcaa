"""Reports of odd studies and of users' own tables."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from kmexp import write_report
from kmexp.report.blocks import NotApplicable
from kmexp.report.contents import build
from kmexp.report.figures.boxes import box_plots

LABELLED = '{ path = "blobs.csv", labels = "kind" }'


@pytest.fixture
def blobs(tmp_path):
    """Writes three overlapping classes with the given feature names."""

    def write(features=("x", "y"), name="blobs.csv", kind=True):
        random = np.random.RandomState(0)
        classes = np.arange(90) % 3
        points = random.uniform(0, 12, (3, len(features)))[classes] + random.normal(
            size=(90, len(features))
        )
        table = pd.DataFrame(points, columns=features)
        (table.assign(kind=classes) if kind else table).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("features", "settings", "shown", "reason"),
    [
        ("x", {"k": [3], "runs": 1}, "Best, worst and visual best", "at only one k"),
        ("xy", {"k": [1], "runs": 2}, "The clusters found", "No run has a value"),
        ("xy", {"k": [1, 2, 4, 5, 6], "runs": 1}, "Best, worst and visual best", "true k is not"),
        (
            "abcdef",
            {
                "metrics": ["spearman", "manhattan"],
                "init": ["truth", "maxmin"],
                "indices": ["davies_bouldin", "gdi33"],
                "centroids": False,
            },
            "Which index finds the true k?",
            "at most 4 settings",
        ),
    ],
)
def test_a_part_that_does_not_apply_gives_its_reason(
    study, blobs, features, settings, shown, reason
):
    blobs(list(features))
    page = write_report(study(LABELLED, **settings).folder).with_suffix(".md")
    parts, left_out = page.read_text(encoding="utf-8").split("## Left out")
    assert f"## {shown}" in parts
    assert reason in left_out
    assert not re.search(r"\bnan\b", parts)
    assert not re.search("paper|Gircys|canberra|Table I", parts + left_out, re.IGNORECASE)
    assert all((page.parent / link).is_file() for link in re.findall(r"\((figures/.*?)\)", parts))


def test_users_text_stays_text(study, blobs, tmp_path):
    features = ["<b>x</b>", "$a$ in $$", "a|b"]
    blobs(features, "=1+1.csv")
    results = study(
        '{ path = "=1+1.csv", labels = "kind" }', k=[3], metrics=["euclidean", "canberra"]
    )
    page = write_report(results.folder).read_text(encoding="utf-8")
    assert "<b>" not in page
    assert all(name in unescape(page) for name in features)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert (results.folder / "figures" / "clusters-set-1.png").is_file()
    assert set(pd.read_csv(results.folder / "tables" / "starts_by_set.csv")["dataset"]) == {"'=1+1"}


def test_the_marked_pairs_give_the_dunn_index(study, blobs):
    blobs()
    results = study(LABELLED, metrics=["chebyshev"], k=[2, 3, 4])
    picture, table = build("best_and_worst", results).blocks
    for ax, dunn in zip(picture.draw().axes, table.content["Dunn"], strict=True):
        farthest, closest = (
            cdist(*line.get_xydata()[:, None], "chebyshev").item() for line in ax.lines[-2:]
        )
        assert closest / farthest == pytest.approx(dunn)


def test_sets_on_different_scales_keep_their_own_axes():
    runs = pd.DataFrame({"dataset": list("aabb"), "metric": "euclidean", "k": 3})
    for values, scale in ([1, 2, 1000, 2000], "linear"), ([1, 100, 2, 3], "log"):
        figure = box_plots(runs.assign(mine=values), "k", "mine", "mine", {"a": 3, "b": 3})
        assert [ax.get_yscale() for ax in figure.axes] == [scale, scale]


def test_the_leagues_count_what_the_runs_hold(study, blobs):
    blobs()
    results = study(
        LABELLED,
        k=[2, 3, 4],
        runs=6,
        init=["random", "uniform"],
        indices=["dunn", "davies_bouldin"],
    )
    picks = (
        build("index_league", results).files["tables/index_picks.csv"].set_index(["init", "index"])
    )
    starts = build("start_league", results).files["tables/starts.csv"].set_index("init")
    for init, runs in results.runs.groupby("init"):
        best = runs.sort_values("sse").drop_duplicates("k").set_index("k")
        assert picks.loc[(init, "dunn"), "picked_k"] == best["dunn"].idxmax()
        assert picks.loc[(init, "davies_bouldin"), "picked_k"] == best["davies_bouldin"].idxmin()
        rho = -spearmanr(runs["davies_bouldin"], runs["ari"]).statistic
        assert picks.loc[(init, "davies_bouldin"), "rho_ari"] == pytest.approx(rho)
        assert starts.loc[init, "found"] == (runs["centroid_index"] == 0).sum()


def test_generated_sets_never_stand_in_for_the_papers(study):
    with pytest.raises(NotApplicable, match="s1 to s4"):
        build("claims", study('"g1"', runs=10))


def test_scatter_plots_are_in_original_units(study, blobs):
    points = pd.read_csv(blobs(kind=False)).to_numpy()
    results = study('{ path = "blobs.csv", scale = "standard" }', k=[3])
    table, scatter, *_ = build("clusterings", results).blocks
    (ax,) = scatter.draw().axes
    clusters = [line.get_xydata() for line in ax.lines[:3]]
    centers = np.array([number.get_position() for number in ax.texts])
    assert np.sort(np.concatenate(clusters), axis=0) == pytest.approx(np.sort(points, axis=0))
    means = sorted(tuple(cluster.mean(axis=0)) for cluster in clusters)
    assert np.array(sorted(map(tuple, centers))) == pytest.approx(np.array(means))
    assert np.transpose([c.values for c in table.content[2:]]) == pytest.approx(centers)


def test_the_dogs_report_has_the_articles_figures(require_sets, kmexp, tmp_path):
    require_sets("dogs")
    kmexp("run", "--config", "dogs", "--out", tmp_path)
    printed = kmexp("report", tmp_path)
    assert "314.3823. Rows per cluster: 106 and 194." in printed
    assert "162.8324. Rows per cluster: 77, 100 and 123." in printed
    assert {"scatter-k2", "scatter-k3", "convergence"} < {
        path.stem for path in tmp_path.rglob("*.png")
    }


def test_single_commands_print_and_list_their_files(study, blobs, kmexp):
    blobs()
    folder = study(LABELLED, runs=8, k=[2, 3, 5]).folder
    assert "one-way" in kmexp("anova", folder)
    assert "paper's grid" in kmexp("claims", folder)
    assert "trace = true" in kmexp("plot", "convergence", folder)
    assert "boxplots.svg" in kmexp("plot", "boxplots", folder, "--format", "svg")
    assert (folder / "figures" / "boxplots.svg").read_bytes().startswith(b"<?xml")
    assert not (folder / "claims.csv").exists()


def test_a_k_that_follows_the_data_set_is_no_finding(study, blobs):
    blobs()
    results = study(f'"g1", {LABELLED}', k=["truth"], init=["random", "kmeans++"])
    assert set(build("anova", results).files["anova.csv"]["term"]) == {
        *("init", "dataset", "init × dataset")
    }
    assert not build("boxplots", results).findings


def test_the_truth_start_is_compared_at_the_true_k_alone(study):
    results = study('"g1"', k=[15, 21], init=["random", "truth"], runs=5)
    table = build("anova", results).files["anova.csv"].query("model == 'one-way'")
    assert table.set_index("term")["df_error"].to_dict() == {"k": 8, "init": 8}
