import json
import logging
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


class Cluster:
    """A scheduler that lacks kmexp, and its workers. They run in a folder that holds no data."""

    def __init__(self, home, stack):
        self._home, self._stack = home, stack
        (home / "bare").mkdir(parents=True)
        (home / "bare/kmexp.py").write_text("raise ImportError('no kmexp')", encoding="utf-8")
        card = home / "address.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        while not card.exists() or not card.read_bytes().endswith(b"}"):
            assert self.scheduler.poll() is None
            sleep(0.05)
        self.address = json.loads(card.read_bytes())["address"]

    def add_workers(self, count, has_kmexp=True):
        options = "--nthreads", "2", "--no-nanny", "--local-directory", self._home
        words = "worker", self.address, *options
        workers = [self._start(*words, has_kmexp=has_kmexp) for _ in range(count)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    def holdings(self):
        """The counts of the scheduler's tasks and workers, and its plugins for workers."""

        def look(dask_scheduler):
            plugins = list(dask_scheduler.worker_plugins)
            return len(dask_scheduler.tasks), len(dask_scheduler.workers), plugins

        with distributed.Client(self.address) as client:
            return client.run_on_scheduler(look)

    def _start(self, *words, has_kmexp=False):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        variables = {"KMEXP_MIRROR": self._home, "KMEXP_DATA_DIR": self._home}
        variables |= {} if has_kmexp else {"PYTHONPATH": self._home / "bare"}
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *local],
            cwd=self._home,
            env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        )
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path / "cluster", stack)


@pytest.mark.usefixtures("mine")
def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(cluster, config, blobs, contents):
    address, workers = cluster.address, cluster.add_workers(2)
    own = {"init": "mine:random_partition", "indices": {"function": "mine:ball_hall"}}
    path = config(metrics=["euclidean", "canberra"], k="2..21", runs=5, trace=True, **own)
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


def test_a_worker_without_kmexp_gets_a_message_and_no_harm(cluster, config, blobs, cli):
    cluster.add_workers(1, has_kmexp=False)
    before, logger = cluster.holdings(), logging.getLogger("distributed.client")
    settings = logger.disabled, logger.level, list(logger.filters)
    result = cli("run", "--config", config(), "--scheduler", cluster.address)
    (message,) = result.stderr.splitlines()
    assert "cannot import kmexp" in message
    assert cluster.holdings() == before
    assert (logger.disabled, logger.level, logger.filters) == settings


@pytest.mark.parametrize("address", ["127.0.0.1", "tcp://127.0.0.1:port", 8786])
def test_a_malformed_address_gets_one_message(config, blobs, address):
    with pytest.raises(KmexpError, match="Check the address"):
        run_study(config(), scheduler=address)


def test_an_absent_scheduler_gets_one_message(config, blobs, monkeypatch):
    monkeypatch.setattr("kmexp.study.pools.dask._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(KmexpError, match="Cannot reach a Dask scheduler"):
            run_study(config(), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert not Path("results").exists()
