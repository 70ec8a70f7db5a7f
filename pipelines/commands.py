"""What the scripts here share: running a command in a process of its own, and reading what it did."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mb: int
    output: str


@dataclass(frozen=True)
class Point:
    step: int
    seconds: float
    value: float


def measure(*command: object) -> Usage:
    """Runs a command to its end, and ends this script if it fails."""
    words, start = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(words)}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(time.perf_counter() - start, round(peak), output)


def dscnn(*arguments: object) -> Usage:
    return measure(sys.executable, "-m", "dscnn_tf", *arguments)


def curve(run: Path, tag: str) -> list[Point]:
    """One of a run's TensorBoard scalars."""
    # Imported late, since a command's peak memory is at least that of the script that starts it.
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(run / "logs"), {"tensors": 0}).Reload().Tensors(tag)
    return [
        Point(
            event.step,
            event.wall_time,
            float(np.frombuffer(event.tensor_proto.tensor_content, np.float32)[0]),
        )
        for event in events
    ]
