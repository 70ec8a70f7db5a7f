"""Where results go: standard output, a file that grows, or a file that is written at the end."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from dscnn_tf.artifacts import replacing
from dscnn_tf.errors import writing
from dscnn_tf.prediction.files.formats import JsonLines
from dscnn_tf.prediction.files.growing import GrowingFile
from dscnn_tf.prediction.files.journal import Record
from dscnn_tf.prediction.files.progress import print_line

Records = Callable[[], Iterator[Record]]  # Gives all of a run's results, as often as it is called.


class Writer:
    def write(self, record: Record) -> None:
        """Takes a new result."""

    def resume(self, records: Records) -> None:
        """Takes the results of the run that was stopped, before any new one."""

    def finish(self, records: Records) -> None:
        """Completes the output, after the last result."""

    def close(self) -> None:
        """Lets go of the output, finished or not."""


class Printer(Writer):
    def write(self, record: Record) -> None:
        with writing("standard output"):
            print_line(JsonLines().encode(record).decode().rstrip(), sys.stdout)

    def resume(self, records: Records) -> None:
        for record in records():
            self.write(record)


class GrowingWriter(Writer):
    """For a format that can be written one result at a time."""

    def __init__(self, path: Path, form: JsonLines, overwrite: bool) -> None:
        self._form, self._file = form, GrowingFile(path, form.ending, overwrite)

    def write(self, record: Record) -> None:
        self._file.add(self._form.encode(record))

    def resume(self, records: Records) -> None:
        self._file.resume(map(self._form.encode, records()))

    def finish(self, records: Records) -> None:
        self._file.finish()

    def close(self) -> None:
        self._file.close()


class FinalWriter(Writer):
    """For a format that must list every track before the first pose."""

    def __init__(self, path: Path, save: Callable[[Path, Records], None]) -> None:
        self._path, self._save = path, save

    def finish(self, records: Records) -> None:
        if next(records(), None):
            with replacing(self._path) as partial:
                self._save(partial, records)
