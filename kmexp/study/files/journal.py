"""Result files that grow batch by batch, and pick up after any interruption."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from kmexp.study.work import Lines

JOURNAL = "journal.txt"


class Journal:
    """After each batch, a line gives the fits so far and the size and CRC of what was added.

    Only what those lines vouch for survives a restart, so a torn or edited tail is run again.
    """

    def __init__(self, log: BinaryIO, files: dict[str, BinaryIO]) -> None:
        self._log, self._files = log, files
        self.fits = 0
        streams = [log, *files.values()]
        for stream in streams:
            stream.seek(0)
        ends = [0] * len(streams)
        while (fits := self._vouched(log.readline())) is not None:
            self.fits, ends = fits, [stream.tell() for stream in streams]
        for stream, end in zip(streams, ends, strict=True):
            stream.truncate(end)
            stream.seek(end)
        self.is_empty = not ends[0]

    def append(self, lines: Lines) -> None:
        parts = [lines.text[name] for name in self._files]
        for file, part in zip(self._files.values(), parts, strict=True):
            file.write(part)
            file.flush()
        self._log.write(_entry(self.fits + lines.fits, parts))
        self._log.flush()
        self.fits += lines.fits

    def _vouched(self, entry: bytes) -> int | None:
        """The fits that this entry counts, if the files go on as it says."""
        try:
            fits, *sizes, _ = map(int, entry.split())
            files = zip(self._files.values(), sizes, strict=True)
            return fits if entry == _entry(fits, [f.read(size) for f, size in files]) else None
        except ValueError:
            return None


def _entry(fits: int, parts: list[bytes]) -> bytes:
    numbers = [fits, *map(len, parts), zlib.crc32(b"".join([b"%d" % fits, *parts]))]
    return b" ".join(b"%d" % number for number in numbers) + b"\n"


@contextmanager
def open_journal(folder: Path, headers: Lines) -> Iterator[Journal]:
    with ExitStack() as stack:
        log, *files = (
            stack.enter_context((folder / name).open("a+b")) for name in (JOURNAL, *headers.text)
        )
        journal = Journal(log, dict(zip(headers.text, files, strict=True)))
        if journal.is_empty:
            journal.append(headers)
        yield journal
