"""Contenders that take turns at each file, so that a change in the host's load slows them all alike."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.progress import progress

Reply = dict[str, Any]
Worker = Callable[[Path, int], Reply]  # Takes a file, and how many times to show it.


@dataclass(frozen=True)
class Contender:
    kind: str  # One of `time_poses.KINDS`.
    arguments: tuple[str, ...] = ()
    python: str = sys.executable


@contextlib.contextmanager
def worker(contender: Contender) -> Iterator[Worker]:
    """A contender in its own process, which ends with the block."""
    script = str(Path(__file__).with_name("time_poses.py"))
    command = [contender.python, script, contender.kind, *contender.arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def show(file: Path, showings: int) -> Reply:
            print(json.dumps([str(file), showings]), file=process.stdin, flush=True)
            if not (line := process.stdout and process.stdout.readline()):
                sys.exit(f"Failed: {' '.join(command)}")
            return dict(json.loads(line))

        yield show


def take_turns(
    contenders: Mapping[str, Contender], files: Sequence[Path], showings: int
) -> tuple[dict[str, float], dict[str, list[Reply]]]:
    """Each contender's seconds from launch to its first answer, and then its reply to each file."""
    workers, start_ups = {}, {}
    replies: dict[str, list[Reply]] = {name: [] for name in contenders}
    with contextlib.ExitStack() as stack:
        for name, contender in contenders.items():
            began = time.perf_counter()
            workers[name] = stack.enter_context(worker(contender))
            workers[name](files[0], 1)
            start_ups[name] = time.perf_counter() - began
        for number, file in enumerate(progress(files, desc="Timing", unit="turn")):
            for name in list(contenders)[:: -1 if number % 2 else 1]:  # None always follows the same rival.
                replies[name].append(workers[name](file, showings))
    return start_ups, replies
