import pytest

from kmexp.data.tables import column, delimited, export
from kmexp.data.tables.table import read_table


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Runs a test twice: as it is, and with its tables treated as large ones, in many blocks."""
    if request.param == "large":
        monkeypatch.setattr(column, "MANY_CELLS", 0)
        monkeypatch.setattr(export, "MANY_CELLS", 0)
        monkeypatch.setattr(delimited, "_SMALL_BYTES", 0)
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 0)
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS_A_COLUMN", 10)


@pytest.fixture
def read(tmp_path, either_size):
    """A function that reads text or bytes as a file."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
