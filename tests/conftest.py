import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data and reference values that lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the third-party files in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """No test reaches the internet or the checkout's data folder."""
    mirror = SHARED / "data" if SHARED.is_dir() else tmp_path_factory.mktemp("empty-mirror")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KMEXP_MIRROR", str(mirror))
        patch.setenv("KMEXP_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("KMEXP_FORBID_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("A test was skipped, which KMEXP_FORBID_SKIPS forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
