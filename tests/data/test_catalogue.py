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
from kmexp.data.catalogue.sets import CATALOGUE, load
from kmexp.data.catalogue.store import Store, checksums

GENERATED = ["g1", "g2", "g3", "g4"]


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_set_is_as_described(name, request):
    if name not in GENERATED:
        request.getfixturevalue("shared")
    dataset = load(name)
    rows, k = re.findall(r"\d[\d,]*", CATALOGUE[name].description)[:2]
    assert dataset.points.shape == (int(rows.replace(",", "")), len(dataset.features))
    assert dataset.classes.shape == (len(dataset.points),)
    assert np.unique(dataset.classes).tolist() == list(range(int(k)))


def test_every_file_has_a_checksum():
    urls = [url for entry in CATALOGUE.values() for source in entry.sources for url in source.urls]
    assert {Store().path(url).name for url in urls} == set(checksums())


@pytest.mark.parametrize("name", ["s1", "s2", "s3", "s4"])
def test_both_sources_of_an_s_set_agree(shared, tmp_path, name):
    for path in (shared / "data").glob(f"{name}.*.gz"):
        shutil.copy(path, tmp_path)
    second = load(name, mirror=tmp_path, data_dir=tmp_path / "second")
    first = load(name, data_dir=tmp_path / "first")
    assert (tmp_path / "first" / f"{name}.txt").exists()
    assert np.array_equal(first.points, second.points)
    assert np.array_equal(first.classes, second.classes)


def test_small_sets_match_scikit_learn(shared):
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


def test_a_cached_set_needs_no_source_and_no_slow_import(shared, tmp_path):
    load("s1", data_dir=tmp_path)
    code = (
        "import sys; from kmexp.data.catalogue.sets import load;"
        "load('s1', mirror='absent', data_dir=sys.argv[1]);"
        "print(*{'pandas', 'requests', 'numba'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code, tmp_path]).strip()


def test_fetch_gets_the_s_sets_once(shared, tmp_path):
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
