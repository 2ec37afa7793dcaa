"""Downloads from a server on loopback that misbehaves to order."""

import gzip
import hashlib
import logging
import socket
import subprocess
import sys
import threading
import time
import traceback
from base64 import b64encode
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from kmexp.cli import main
from kmexp.data.catalogue import download, store
from kmexp.data.catalogue.origins import Origin
from kmexp.data.catalogue.sets import CATALOGUE, Entry, load
from kmexp.errors import KmexpError

BODY = gzip.compress(b"1 2\n3 4\n")
PACKED = {
    "gzipped": gzip.compress(BODY),
    "unpacks to too much": gzip.compress(bytes(200_000)),
    "garbled": b"not gzip",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.authorization = self.headers["Authorization"]
        with suppress(OSError):
            self.act(self.server.script.pop(0) if self.server.script else "good")

    def act(self, fault):
        if fault == "silence":
            self.server.done.wait()
            return
        if fault == "drop":
            return
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.end_headers()
            return
        self.send_response(fault if isinstance(fault, int) else 302 if "redirect" in fault else 200)
        self.send_header("Location", "/moved")
        if fault in ("truncated", "stall"):
            self.send_header("Content-Length", str(len(BODY)))
        if fault in ("labelled gzip", *PACKED):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        bodies = {"truncated": BODY[:9], "stall": BODY[:9], "wrong": b"5 6", "page": b"<html>"}
        self.wfile.write((bodies | PACKED).get(fault, BODY))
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
    server.waits = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=server.waits.append))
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
        ["gzipped"],
        ["drop", "drop", "good"],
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
        ((429, "3600"), 1, "asks for a wait of 3,600 s"),
        ("drop", 3, "dropped"),
        ("truncated", 3, "broke off"),
        ("garbled", 3, "garbled"),
        ("unpacks to too much", 1, "larger than the limit"),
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


def test_retry_after_is_honoured_as_seconds_or_as_a_date(server):
    server.script += [(429, "7"), (503, formatdate(time.time() + 50, usegmt=True))]
    load("tiny")
    assert server.waits[0] == 7
    assert 20 < server.waits[1] <= 50


def test_a_retry_after_that_makes_no_sense_gets_the_usual_pause(server):
    server.script += [500, (503, "soon")]
    load("tiny")
    assert server.waits == [0, 1.5]


def test_a_mirror_gets_its_password(server):
    load("tiny", mirror=server.url.replace("//", "//me:p%40ss@"))
    assert server.authorization == f"Basic {b64encode(b'me:p@ss').decode()}"


@pytest.mark.parametrize(
    ("start", "fault"),
    [
        *[("http://me:hush@", fault) for fault in (401, 500, "drop", "wrong", "redirect")],
        ("http://hush@", 401),
        ("http://me:hush@hush@", 401),
        ("http://me:hush€@", 401),
        ("http://127.0.0.1:hush/hush#hush@", 401),
        ("ftp://me:hush@", 401),
        ("me:hush@", 401),
    ],
)
def test_a_mirrors_password_is_never_shown(server, caplog, start, fault):
    caplog.set_level(logging.DEBUG)
    server.script += [fault] * 100
    mirror = server.url.replace("http://", start)
    with pytest.raises(KmexpError, match=r"\*\*\*@127.0.0.1") as caught:
        load("tiny", mirror=mirror)
    assert caught.value.__context__ is None
    printed = CliRunner().invoke(main, ["fetch", "tiny", "--mirror", mirror]).output
    assert "--mirror" in printed
    assert "hush" not in printed + caplog.text + "".join(traceback.format_exception(caught.value))


def test_an_at_sign_in_a_mirrors_path_is_shown(server):
    with pytest.raises(KmexpError, match=r"files@2/tiny\.gz"):
        load("tiny", mirror="mirrors/files@2")


def test_no_network_names_the_ways_on(server, closed_port, monkeypatch):
    register(monkeypatch, closed_port, closed_port)
    with pytest.raises(KmexpError, match=r"(?s)no connection.*KMEXP_MIRROR.*make demo"):
        load("tiny")


def test_origins_are_tried_in_order(server, closed_port, monkeypatch):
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
    with pytest.raises(KmexpError, match=r"Cannot write.*`data_dir=`"):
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
