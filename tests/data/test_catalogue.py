import hashlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris, load_wine
from sklearn.neighbors import NearestCentroid

from kmexp.cli import main
from kmexp.data.catalogue.sets import CATALOGUE, GROUPS, expand, load
from kmexp.data.catalogue.store import Store, checksums
from kmexp.errors import KmexpError

GENERATED = ["g1", "g2", "g3", "g4"]


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_set_is_as_described(require_sets, name):
    require_sets(name)
    dataset, entry = load(name), CATALOGUE[name]
    assert dataset.points.shape == (entry.points, len(dataset.features))
    assert dataset.classes.shape == (entry.points,)
    assert set(dataset.classes.tolist()) - {-1} == set(range(entry.classes))
    assert (dataset.classes.min() == -1) == bool(
        re.search("with (noise|outliers)", entry.character)
    )


def test_every_file_has_a_checksum():
    urls = [url for entry in CATALOGUE.values() for origin in entry.origins for url in origin.urls]
    assert {Store().path(url).name for url in urls} == set(checksums())


def test_a_group_stands_for_its_sets_and_each_is_named_once():
    sizes = {group: len(expand([group])) for group in GROUPS}
    assert sizes == {
        "sipu": 18,
        "fcps": 9,
        "graves": 10,
        "other": 7,
        "uci": 8,
        "wut": 22,
        "all": 79,
    }
    assert expand(["wine", "g1", "uci"])[:4] == ("wine", "g1", "ecoli", "glass")
    assert len(expand(["wine", "all", "uci"])) == 79
    assert not set(GROUPS) & set(CATALOGUE)
    with pytest.raises(KmexpError, match="Did you mean 'fcps'"):
        expand(["fpcs"])
    with pytest.raises(KmexpError, match="is a group"):
        load("uci")


def test_fetch_takes_a_group(require_sets, tmp_path):
    require_sets("fcps")
    result = CliRunner().invoke(main, ["fetch", "fcps", "--data-dir", str(tmp_path)])
    assert result.stdout.count(" fetched ") == 9
    assert len(list(tmp_path.iterdir())) == 18


@pytest.mark.parametrize("name", ["s1", "s2", "s3", "s4"])
def test_both_sources_of_an_s_set_agree(shared, tmp_path, name):
    for path in (shared / "data").glob(f"{name}.*.gz"):
        shutil.copy(path, tmp_path)
    second = load(name, mirror=tmp_path, data_dir=tmp_path / "second")
    first = load(name, data_dir=tmp_path / "first")
    assert (tmp_path / "first" / f"{name}.txt").exists()
    assert np.array_equal(first.points, second.points)
    assert np.array_equal(first.classes, second.classes)


def test_small_sets_match_scikit_learn(require_sets):
    require_sets("iris", "wine", "dogs")
    for name, reference in (("iris", load_iris()), ("wine", load_wine())):
        assert np.allclose(load(name).points, reference.data)
        assert np.array_equal(load(name).classes, reference.target)
    assert np.array_equal(load("dogs").classes, np.tile(load_iris().target, 2))


def test_generated_sets_are_frozen_whole_numbers_of_rising_overlap():
    sets = [load(name) for name in GENERATED]
    points = np.stack([dataset.points for dataset in sets])
    assert np.array_equal(points, points.astype(np.int64))
    assert hashlib.sha256(points.astype("<i8")).hexdigest()[:16] == "5d4b03b1c92a7ccf"
    right = [NearestCentroid().fit(s.points, s.classes).score(s.points, s.classes) for s in sets]
    assert (np.diff(right) < 0).all()


def test_a_cached_set_needs_no_source_and_no_slow_import(require_sets, tmp_path):
    require_sets("s1")
    load("s1", data_dir=tmp_path)
    code = (
        "import sys; from kmexp.data.catalogue.sets import load;"
        "load('s1', mirror='absent', data_dir=sys.argv[1]);"
        "print(*{'pandas', 'requests', 'numba'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code, tmp_path]).strip()


def test_fetch_gets_the_s_sets_once(require_sets, tmp_path):
    require_sets("s1", "s2", "s3", "s4")
    for state in ("fetched", "present"):
        result = CliRunner().invoke(main, ["fetch", "--data-dir", str(tmp_path)])
        found = [line.split()[:2] for line in result.stdout.splitlines()]
        assert found == [[f"s{number}", state] for number in range(1, 5)]


def test_listing_and_a_wrong_name_fetch_nothing(tmp_path):
    listing = CliRunner().invoke(main, ["fetch", "--list", "--data-dir", str(tmp_path)])
    assert [line.split()[0] for line in listing.stdout.splitlines()] == list(CATALOGUE)
    wrong = CliRunner().invoke(main, ["fetch", "s1", "irsi", "--data-dir", str(tmp_path)])
    assert wrong.exit_code == 1
    assert "Did you mean 'iris'" in wrong.stderr
    assert not list(tmp_path.iterdir())


def test_a_command_without_the_mirror_flag_names_the_one_that_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KMEXP_MIRROR", str(tmp_path))
    monkeypatch.setenv("KMEXP_DATA_DIR", str(tmp_path))
    assert "kmexp fetch --mirror" in CliRunner().invoke(main, ["fit", "s1"]).stderr
