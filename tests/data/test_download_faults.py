"""Downloads from a server on loopback that misbehaves to order."""

import gzip
import hashlib
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from kmexp.data.catalogue import download, store
from kmexp.data.catalogue.origins import Origin
from kmexp.data.catalogue.sets import CATALOGUE, Entry, load
from kmexp.errors import KmexpError

BODY = gzip.compress(b"1 2\n3 4\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        with suppress(OSError):
            self.act(self.server.script.pop(0) if self.server.script else "good")

    def act(self, fault):
        if fault == "silence":
            self.server.done.wait()
            return
        self.send_response(fault if isinstance(fault, int) else 302 if "redirect" in fault else 200)
        self.send_header("Location", "/moved")
        if fault in ("truncated", "stall"):
            self.send_header("Content-Length", str(len(BODY)))
        if fault == "labelled gzip":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        bodies = {"truncated": BODY[:9], "stall": BODY[:9], "wrong": b"5 6", "page": b"<html>"}
        self.wfile.write(bodies.get(fault, BODY))
        while fault in ("endless", "endless redirect") and not self.server.done.is_set():
            self.wfile.write(bytes(4096))
        while fault in ("stall", "drip") and not self.server.done.wait(0.05):
            self.wfile.write(b"x" * (fault == "drip"))

    def log_message(self, *args):
        pass


def register(monkeypatch, *hosts):
    def parse(content):
        return np.loadtxt(gzip.decompress(content).splitlines()), np.arange(2)

    origins = tuple(Origin((f"{host}/tiny.gz",), parse) for host in hosts)
    monkeypatch.setitem(CATALOGUE, "tiny", Entry("", 2, ("x", "y"), 2, "", origins))


@pytest.fixture
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.requests, server.done = [], [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    register(monkeypatch, server.url)
    monkeypatch.setitem(store.checksums(), "tiny.gz", hashlib.sha256(BODY).hexdigest())
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(download, "MAX_BYTES", 100_000)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("KMEXP_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("KMEXP_MIRROR")
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize(
    "script",
    [
        ["good"],
        ["labelled gzip"],
        ["redirect", "good"],
        ["endless redirect", "good"],
        ["truncated", "good"],
        [429, 500, "good"],
    ],
    ids=str,
)
def test_passing_faults_end_well_and_nothing_is_fetched_twice(server, tmp_path, script):
    server.script += script
    for _ in range(2):
        assert load("tiny").points.tolist() == [[1, 2], [3, 4]]
    assert len(server.requests) == len(script)
    assert [path.name for path in tmp_path.iterdir()] == ["tiny.gz"]


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        (404, 1, "HTTP 404"),
        (429, 3, "HTTP 429"),
        (500, 3, "HTTP 500"),
        ("truncated", 3, "broke off"),
        ("wrong", 1, r"wrong bytes, with checksum \w{64} and not \w{64}"),
        ("page", 1, "a web page"),
        ("endless", 1, "larger than the limit"),
        ("redirect", 31, "redirects"),
    ],
)
def test_lasting_faults_are_named_and_leave_nothing(server, tmp_path, fault, tries, message):
    server.script += [fault] * 50
    with pytest.raises(KmexpError, match=message):
        load("tiny")
    assert len(server.requests) == tries
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "limit", "message"),
    [
        ("silence", "ANSWER_SECONDS", "no answer"),
        ("stall", "STALL_SECONDS", "stalled"),
        ("drip", "TOTAL_SECONDS", "not finished"),
    ],
)
def test_a_slow_server_is_given_up(server, monkeypatch, fault, limit, message):
    monkeypatch.setattr(download, limit, 0.5)
    server.script.append(fault)
    with pytest.raises(KmexpError, match=message):
        load("tiny")


def test_no_network_names_the_ways_on(server, closed_port, monkeypatch):
    register(monkeypatch, closed_port, closed_port)
    with pytest.raises(KmexpError, match=r"(?s)no connection.*KMEXP_MIRROR.*make demo"):
        load("tiny")


def test_sources_are_tried_in_order(server, closed_port, monkeypatch):
    register(monkeypatch, closed_port, f"{server.url}/second", f"{server.url}/third")
    load("tiny")
    assert server.requests == ["/second/tiny.gz"]


def test_a_mirror_is_the_only_source(server, tmp_path):
    with pytest.raises(KmexpError, match="absent"):
        load("tiny", mirror=tmp_path / "absent")
    load("tiny", mirror=f"{server.url}/mirror/")
    assert server.requests == ["/mirror/tiny.gz"]


def test_a_damaged_file_is_never_used_and_never_lost(server, tmp_path, caplog):
    (tmp_path / "tiny.gz").write_bytes(b"edited")
    server.script.append(404)
    with pytest.raises(KmexpError, match="damaged"):
        load("tiny")
    load("tiny")
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {BODY, b"edited"}
    assert "failed its checksum" in caplog.text


def test_an_unwritable_folder_names_the_option(server, tmp_path):
    (tmp_path / "file").touch()  # unlike permissions, this stops the superuser too
    with pytest.raises(KmexpError, match=r"Cannot write.*--data-dir"):
        load("tiny", data_dir=tmp_path / "file" / "data")


def test_two_processes_can_fetch_at_once(server, tmp_path):
    code = (
        "import sys; from kmexp.data.catalogue import store\n"
        "store.checksums()['tiny.gz'] = sys.argv[2]\n"
        "for _ in range(20): store.Store().fetch(sys.argv[1])\n"
        "assert store.Store().cached(sys.argv[1])"
    )
    command = [sys.executable, "-c", code, f"{server.url}/tiny.gz", store.checksums()["tiny.gz"]]
    processes = [subprocess.Popen(command) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]
