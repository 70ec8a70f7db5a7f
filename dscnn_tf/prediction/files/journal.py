"""The file beside an output that marks it as unfinished, and from which the same command resumes.

It holds JSON Lines, and is only added to. The first line describes the command. Then each source has a
`source` line, a `result` line for each photo or frame, and an `end` line. Within a video, a `state` line
holds what is needed to go on from there. A resumed run keeps everything up to the last `end` or `state`.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from dscnn_tf.errors import InputError, require, writing
from dscnn_tf.prediction.files.growing import write_all

Record = dict[str, Any]  # One photo's or frame's result, as JSON.
Stamp = tuple[str, str]  # A source's path, and a digest of all that its results depend on.

SUFFIX = ".unfinished"
_NOTICE = b'["dscnn has not finished this output. Run the same command again to resume it.", '


class Journal:
    """Reads what an earlier run left at `path`, if anything, and changes nothing before the first result.

    It refuses the work of another command or on other inputs, unless it may `overwrite` it. The file is
    removed when the `with` block succeeds. Without a path, nothing is kept.
    """

    resumed: bool  # Whether the output is an earlier run's of this command.
    done: int  # How many sources are finished.
    state: Any  # What the earlier run saved last in the next one.
    problems: list[str]  # Those that the earlier run reported.

    def __init__(
        self, path: Path | None, command: dict[str, Any], stamps: Sequence[Stamp], overwrite: bool
    ) -> None:
        self.path, self._command, self._stamps = path, command, stamps
        self._file: BinaryIO | None = None
        self._written = False
        self._start_afresh()
        if path and path.exists():
            require(path.is_file(), f"{path}: is in the way. Move it, or name another output.")
            self._file = _locked(path, "r+b")
            try:
                self._resume(path, overwrite)
            except BaseException:
                self._file.close()
                raise

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._file:
            self._file.close()
        if self.path and not failure and (self._written or self.resumed):
            self.path.unlink(missing_ok=True)

    def results(self, current: bool = False) -> Iterator[Record]:
        """The results that are kept: all, or those of the `current` source, where the earlier run stopped."""
        lines = self._lines(self._begun if current else 0, self._kept)
        return (content for kind, content, _ in lines if kind == "result")

    def add(self, record: Record) -> None:
        self._write("result", record)

    def save(self, state: Any) -> None:
        """Notes that the current video can be resumed from here, given `state`."""
        self._write("state", state)

    def begin(self) -> None:
        """Starts on the next source, or goes on with the one that has a `state`."""
        if self.path and self.state is None:
            self._write("source", self._stamps[self.done])

    def end(self, problem: str | None) -> None:
        self._write("end", problem)
        self.done, self.state = self.done + 1, None

    def _start_afresh(self) -> None:
        self.resumed, self.done, self.state, self.problems = False, 0, None, []
        self._begun = self._kept = 0  # Where the last source's lines start, and where all that count end.
        self._waiting = bytearray(_NOTICE + json.dumps(self._command).encode() + b"]\n")

    def _resume(self, path: Path, overwrite: bool) -> None:
        with path.open("rb") as file:
            start = file.read(len(_NOTICE))
        require(
            _NOTICE.startswith(start), f"{path}: dscnn did not write it. Move it, or name another output."
        )
        if difference := self._read():
            require(
                overwrite,
                f"{path}: belongs to an unfinished run {difference}. Repeat that run to finish it, "
                "name another output, or pass --overwrite to start again.",
            )
        if difference or not self.resumed:
            self._start_afresh()
        else:
            self._waiting.clear()

    def _read(self) -> str | None:
        """Takes in the earlier run's progress, unless it differs from this one: then it says how."""
        stamp: Any = None
        for number, (kind, content, end) in enumerate(self._lines(0, sys.maxsize)):
            if not number:
                own = json.loads(json.dumps(self._command))
                if other := [name for name in content | own if content.get(name) != own.get(name)]:
                    return f"with another {other[0]}"
                self._kept = end
            elif kind == "source":
                stamp, self._begun = content, end
            elif kind == "result":
                self.resumed = True
            elif self.done == len(self._stamps) or tuple(stamp) != self._stamps[self.done]:
                return f"on other inputs, or ones that have changed, from {stamp[0]} on"
            elif kind == "state":
                self.state, self._kept = content, end
            else:
                self.done, self.state, self._kept = self.done + 1, None, end
                self.problems += [content] if content else []
        return None

    def _lines(self, start: int, stop: int) -> Iterator[tuple[str, Any, int]]:
        """Each line's kind, content and end, up to any line that a kill or a full disk has torn."""
        if self.path and start < stop:
            with self.path.open("rb") as file:
                file.seek(start)
                while start < stop and (line := file.readline()).endswith(b"\n"):
                    try:
                        kind, content = json.loads(line)
                    except ValueError, TypeError:
                        return
                    start += len(line)
                    yield kind, content, start

    def _write(self, kind: str, content: Any) -> None:
        if not self.path:
            return
        self._waiting += json.dumps([kind, content], separators=(",", ":")).encode() + b"\n"
        if kind != "result" and not (self._written or self.resumed):
            return
        with writing(self.path):
            if not self._file:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = _locked(self.path, "xb")
            if not self._written:
                self._file.truncate(self._file.seek(self._kept))
                self._written = True
            write_all(self._file, bytes(self._waiting))
        self._kept += len(self._waiting)
        self._waiting.clear()


def journal_beside(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def _locked(path: Path, mode: str) -> Any:
    """Opens a file that no other run may use meanwhile, where the system and the disk have locks."""
    file = path.open(mode, buffering=0)
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(f"{path}: another run is writing this output. Wait for it to end.") from None
        except OSError:
            pass
    return file
