"""Result files that grow batch by batch, and go on after any interruption."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from kmexp.study.files.run_tables import RunTables
from kmexp.study.records import Run

JOURNAL = "journal.txt"


class Journal:
    """Writes runs to the CSV files, and keeps a log of what it wrote.

    After each batch, a line of the log gives the count of fits so far, and the sizes and the CRC
    of what was added. Opening the journal cuts the files back to the last batch that matches its
    line, so a torn or edited tail is run again.
    """

    def __init__(self, tables: RunTables, log: BinaryIO, files: Mapping[str, BinaryIO]) -> None:
        self._tables, self._log, self._files = tables, log, files
        self.fits = 0
        streams = [log, *files.values()]
        for stream in streams:
            stream.seek(0)
        ends = [0] * len(streams)
        while (fits := self._fits_if_intact(log.readline())) is not None:
            self.fits, ends = fits, [stream.tell() for stream in streams]
        for stream, end in zip(streams, ends, strict=True):
            stream.truncate(end)
            stream.seek(end)
        if not ends[0]:
            self._write(tables.headers(), 0)

    def append(self, runs: Sequence[Run]) -> None:
        """Write these runs to the files, and then their line to the log."""
        self._write(self._tables.lines(runs), self.fits + len(runs))

    def _write(self, text: dict[str, str], fits: int) -> None:
        parts = [text[name].encode() for name in self._files]
        for file, part in zip(self._files.values(), parts, strict=True):
            file.write(part)
            file.flush()
        self._log.write(_entry(fits, parts))
        self._log.flush()
        self.fits = fits

    def _fits_if_intact(self, entry: bytes) -> int | None:
        """The entry's count of fits, if the next bytes of each file are those that it describes."""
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
def open_journal(folder: Path, tables: RunTables) -> Iterator[Journal]:
    """Open the journal in a folder, with whatever it has already saved there."""
    with ExitStack() as stack:
        files = {
            name: stack.enter_context((folder / name).open("a+b"))
            for name in (JOURNAL, *tables.headers())
        }
        yield Journal(tables, files.pop(JOURNAL), files)
