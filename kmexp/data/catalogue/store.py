"""The data folder, which yields only files that match their checksums."""

import hashlib
import logging
import os
import re
from functools import cache
from pathlib import Path

from kmexp.errors import KmexpError
from kmexp.files import replacing
from kmexp.wording import option

# This matches "user:password@", even if the password holds / or @, and a URL's lone "token@".
_CREDENTIALS = re.compile(r"^(\s*\w+://)?+(?:[^/]*:.*|(?<=/)[^/]*)@", re.DOTALL)


class Unavailable(KmexpError):
    """A file could not be had from one place. Another place may have it."""


class Store:
    """The data folder and its mirror. A file is known by its URL, whose last part is its name."""

    def __init__(self, mirror: str | Path | None = None, folder: str | Path | None = None) -> None:
        self.mirror = str(mirror or os.environ.get("KMEXP_MIRROR", ""))
        self.folder = Path(folder or os.environ.get("KMEXP_DATA_DIR") or "data").expanduser()

    def path(self, url: str) -> Path:
        """Return the place where the file is kept, whether or not it is there yet."""
        return self.folder / url.rpartition("/")[2]

    def cached(self, url: str) -> bytes | None:
        """Return the file's bytes, or None if it is missing or damaged."""
        path = self.path(url)
        if path.is_file() and _digest(content := path.read_bytes()) == _expected(path):
            return content
        return None

    def fetch(self, url: str) -> bytes:
        """Get the file from the mirror, if one is set, or else from `url`. Check it and keep it."""
        path = self.path(url)
        address = f"{self.mirror.rstrip('/')}/{path.name}" if self.mirror else url
        expected = _expected(path)
        try:
            content = _read_checked(address, expected)
        except KmexpError as error:
            shown = _CREDENTIALS.sub(r"\1***@", address)
            raise Unavailable(f"{shown}: {error}") from None
        self._keep(url, content)
        return content

    def _keep(self, url: str, content: bytes) -> None:
        path = self.path(url)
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
            if self.cached(url) is None:  # Otherwise another process has just written it.
                raise KmexpError(
                    f"Cannot write to the data folder {self.folder}: {error.strerror}. "
                    f"Choose another with {option('data_dir')} or KMEXP_DATA_DIR."
                ) from error


@cache
def checksums() -> dict[str, str]:
    """Return the SHA-256 of every file that the catalogue names."""
    words = Path(__file__).with_name("SHA256SUMS").read_text(encoding="ascii").split()
    return dict(zip(words[1::2], words[::2], strict=True))


def _expected(path: Path) -> str:
    if path.name not in checksums():
        raise KmexpError(f"{path.name} has no checksum. Add it to kmexp/data/catalogue/SHA256SUMS.")
    return checksums()[path.name]


def _read_checked(address: str, expected: str) -> bytes:
    if "://" in address:
        from kmexp.data.catalogue.download import download  # requests is slow to import.

        content = download(address, lambda content: _digest(content) == expected)
    else:
        try:
            content = Path(address).expanduser().read_bytes()
        except OSError as error:
            raise KmexpError(error.strerror) from None
    if (found := _digest(content)) != expected:
        kind = "a web page" if content.lstrip().startswith(b"<") else "the wrong bytes"
        raise KmexpError(f"{kind}, with checksum {found} and not {expected}")
    return content


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
