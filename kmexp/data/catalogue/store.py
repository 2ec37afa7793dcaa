"""The data folder, which yields only files that match their checksums."""

import hashlib
import logging
import os
from functools import cache
from pathlib import Path

from kmexp.errors import KmexpError
from kmexp.files import replacing


class Unavailable(KmexpError):
    """One source failed. Another may work."""


class Store:
    """Files are named by their URLs, and kept under the URLs' last parts."""

    def __init__(self, mirror: str | Path | None = None, folder: str | Path | None = None) -> None:
        self.mirror = str(mirror or os.environ.get("KMEXP_MIRROR", ""))
        self.folder = Path(folder or os.environ.get("KMEXP_DATA_DIR") or "data").expanduser()

    def path(self, url: str) -> Path:
        return self.folder / url.rpartition("/")[2]

    def cached(self, url: str) -> bytes | None:
        """The file's bytes, unless it is missing or damaged."""
        path = self.path(url)
        if path.is_file() and _digest(content := path.read_bytes()) == _expected(path):
            return content
        return None

    def fetch(self, url: str) -> bytes:
        """Get the file from the mirror, if one is set, or else from `url`; check it and keep it."""
        path = self.path(url)
        origin = f"{self.mirror.rstrip('/')}/{path.name}" if self.mirror else url
        try:
            content = _read(origin)
        except KmexpError as error:
            raise Unavailable(f"{origin}: {error}") from error
        found, expected = _digest(content), _expected(path)
        if found != expected:
            kind = "a web page" if content.lstrip().startswith(b"<") else "the wrong bytes"
            raise Unavailable(f"{origin}: {kind}, with checksum {found} and not {expected}")
        try:
            if path.is_file() and (old := path.read_bytes()) != content:
                # It may be the user's own file of the same name.
                kept = path.with_name(f"{path.name}.{_digest(old)[:8]}.old")
                _write(kept, old)
                logging.getLogger(__name__).warning(
                    "%s failed its checksum and was fetched again. The old file is %s.", path, kept
                )
            _write(path, content)
        except OSError as error:
            if self.cached(url) is None:  # or else another process has just written it
                raise KmexpError(
                    f"Cannot write to the data folder {self.folder}: {error.strerror}. "
                    "Choose another with --data-dir or KMEXP_DATA_DIR."
                ) from error
        return content


@cache
def checksums() -> dict[str, str]:
    """The SHA-256 of every file that the catalogue names."""
    words = Path(__file__).with_name("SHA256SUMS").read_text(encoding="ascii").split()
    return dict(zip(words[1::2], words[::2], strict=True))


def _expected(path: Path) -> str:
    if path.name not in checksums():
        raise KmexpError(f"{path.name} has no checksum. Add it to kmexp/data/catalogue/SHA256SUMS.")
    return checksums()[path.name]


def _read(origin: str) -> bytes:
    if "://" in origin:
        from kmexp.data.catalogue.download import download  # requests is slow to import

        return download(origin)
    try:
        return Path(origin).expanduser().read_bytes()
    except OSError as error:
        raise KmexpError(error.strerror) from error


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
