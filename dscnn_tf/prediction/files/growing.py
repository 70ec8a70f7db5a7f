"""A file that is valid after each addition, even if the disk fills during one."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from dscnn_tf.errors import require, writing


class GrowingFile:
    """It is created at the first addition, so a run that has none leaves earlier output alone.

    `ending` stays at its end, as the bracket that closes a JSON list must.
    """

    def __init__(self, path: Path, ending: bytes, overwrite: bool) -> None:
        self._path, self._ending, self._overwrite = path, ending, overwrite
        self._file: BinaryIO | None = None
        self._size = 0  # Without the ending.
        self._stale = False  # Whether an earlier run may have written beyond `_size`.

    def add(self, text: bytes) -> None:
        with writing(self._path):
            if self._file is None:
                self._file = self._path.open("wb" if self._overwrite else "xb", buffering=0)
            try:
                if self._stale:
                    self._trim(self._file)
                if self._ending:
                    self._file.seek(self._size)
                write_all(self._file, text + self._ending)
                self._size += len(text)
            except BaseException:
                with contextlib.suppress(OSError):
                    self._trim(self._file)
                    if not self._size:
                        self._path.unlink()
                raise

    def resume(self, additions: Iterable[bytes]) -> None:
        """Goes on from an earlier run's additions, and writes only those that the file lacks."""
        if self._path.is_file():
            self._file, self._stale = self._path.open("r+b", buffering=0), True
        for text in additions:
            if self._file and self._stale:
                if (found := self._file.read(len(text))) == text:
                    self._size += len(text)
                    continue
                require(
                    self._overwrite or text.startswith(found) or found == self._ending,
                    f"{self._path}: has changed since its run stopped. Move it away, or pass --overwrite.",
                )
            self.add(text)

    def finish(self) -> None:
        if self._stale:
            self.add(b"")

    def close(self) -> None:
        if self._file:
            with writing(self._path):
                self._file.close()

    def _trim(self, file: BinaryIO) -> None:
        """Goes back to the last whole addition. The room that this needs is the file's already."""
        file.truncate(self._size + len(self._ending))
        file.seek(self._size)
        write_all(file, self._ending)
        self._stale = False


def write_all(file: BinaryIO, content: bytes) -> None:
    """An unbuffered file takes only a part when the disk fills, and fails at the next try."""
    while content:
        content = content[file.write(content) :]
