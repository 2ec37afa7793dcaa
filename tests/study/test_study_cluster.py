import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from time import sleep

import pytest

from kmexp.errors import KmexpError
from kmexp.study.files.journal import Journal
from kmexp.study.runner import run_study

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers. They run in a folder that holds no data."""
    home = tmp_path / "cluster"
    home.mkdir()
    with ExitStack() as stack:

        def start(*words):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *local],
                cwd=home,
                env={**os.environ, "KMEXP_MIRROR": str(home), "KMEXP_DATA_DIR": str(home)},
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        card = home / "address.json"
        while not card.exists() or not card.read_bytes().endswith(b"}"):
            assert scheduler.poll() is None
            sleep(0.05)
        address = json.loads(card.read_bytes())["address"]
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", str(home)]
        workers = [start("worker", address, *options) for _ in range(2)]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(cluster, config, blobs, contents):
    address, workers = cluster
    path = config(metrics=["euclidean", "canberra"], k="2..21", runs=5, trace=True)
    local = contents(run_study(path, "local"))
    append = Journal.append

    def killing(journal, lines):
        if journal.fits >= 40:
            workers[0].kill()
        append(journal, lines)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "append", killing)
        assert contents(run_study(path, "remote", scheduler=address)) == local
    assert workers[0].wait(timeout=10) != 0
    assert workers[1].poll() is None


def test_an_absent_scheduler_gets_one_message(config, blobs, monkeypatch):
    monkeypatch.setattr("kmexp.study.pools.dask._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(KmexpError, match="Cannot reach a Dask scheduler"):
            run_study(config(), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert not Path("results").exists()
