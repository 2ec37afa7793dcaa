"""The disk cache, seen from fresh processes that use a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kmexp

MEASURE = """
from kmexp.core.geometry import brute_force
from kmexp.core.geometry.metrics import METRICS
distance = METRICS["manhattan"].pairwise([[0.0]], [[3.0]]).item()
print(distance, sum(brute_force._fill_table.stats.cache_hits.values()))
"""

FIT = """
import logging, sys
from numba.core import event
import kmexp
logging.basicConfig(stream=sys.stdout, level="INFO", format="%(message)s")
with event.install_recorder("numba:compile") as compiled:
    print(kmexp.kmeans([0, 2, 10, 14], 2, init=[0, 2]).labels)
print(len(compiled.buffer))
"""


@pytest.fixture
def copy(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(kmexp.__file__).parent, tmp_path / "kmexp", ignore=ignore)
    return tmp_path


def start(folder, script=MEASURE, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", script]
    return subprocess.Popen(command, cwd=folder, env=inherited | variables, stdout=subprocess.PIPE)


def distance_and_hits(process):
    distance, hits = process.communicate()[0].split()
    return float(distance), int(hits)


def test_kernels_are_cached_until_a_helper_in_another_file_changes(copy):
    at_once = [start(copy), start(copy)]
    assert [distance_and_hits(process)[0] for process in at_once] == [3, 3]
    assert distance_and_hits(start(copy)) == (3, 1)

    helper = copy / "kmexp/core/geometry/distances.py"
    source, times = helper.read_text(encoding="utf-8"), helper.stat()
    edited = source.replace("return magnitude(gap)\n", "return magnitude(gap) * 2.0\n")
    helper.write_text(edited, encoding="utf-8")
    os.utime(helper, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert distance_and_hits(start(copy)) == (6, 0)


def test_a_second_process_compiles_nothing_and_says_nothing(copy):
    first, second = (start(copy, FIT).communicate()[0].decode().splitlines() for _ in range(2))
    notice, *outcome, compiled = first
    assert notice.startswith("Compiling")
    assert int(compiled) > 10
    assert second == [*outcome, "0"]


def test_a_damaged_cache_is_replaced(copy):
    assert distance_and_hits(start(copy)) == (3, 0)
    for pattern in "*.nbc", "*.nbi":
        for file in copy.rglob(pattern):
            file.write_bytes(file.read_bytes()[:40])
        assert distance_and_hits(start(copy)) == (3, 0)
    assert distance_and_hits(start(copy)) == (3, 1)


def test_works_with_nowhere_to_cache(copy):
    # Files in place of the folders stop even an administrator from writing there.
    for blocked in *(folder / "__pycache__" for folder in copy.glob("kmexp/core/*/")), "home":
        (copy / blocked).touch()
    home = str(copy / "home")
    assert distance_and_hits(start(copy, HOME=home, XDG_CACHE_HOME=home)) == (3, 0)
    assert not list(copy.rglob("*.nbi"))
