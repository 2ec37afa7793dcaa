"""Fixtures that keep the tests offline, and skip those whose data are not at hand."""

import os
from pathlib import Path

import pytest

from kmexp.data.catalogue.sets import expand, status

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"
FETCHED = Path(os.environ.get("KMEXP_DATA_DIR") or CHECKOUT / "data").expanduser().resolve()
MIRROR = SHARED / "data" if (SHARED / "data").is_dir() else FETCHED


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party files that lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the third-party files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def reference():
    """The folder of this project's own reference values, which every checkout has."""
    return CHECKOUT / "tests" / "reference"


@pytest.fixture(scope="session")
def require_sets():
    """A function that skips the test unless the named sets or groups can be loaded offline."""

    def require(*names):
        __tracebackhide__ = True  # The skip is reported at the test's own line.
        if absent := [name for name in expand(names) if status(name, MIRROR) == "absent"]:
            pytest.skip(f"needs data: run `kmexp fetch {' '.join(absent)}`")

    return require


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Tests copy data from a local mirror, so none reaches the internet or writes to data/."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KMEXP_MIRROR", str(MIRROR))
        patch.setenv("KMEXP_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("KMEXP_FORBID_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("A test was skipped, which KMEXP_FORBID_SKIPS forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
