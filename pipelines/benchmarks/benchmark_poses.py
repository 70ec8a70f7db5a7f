"""Accuracy, latency, start-up and memory of pose models on LSP's test photos, beside MediaPipe Pose Full.

python -m venv mp && mp/bin/pip install mediapipe==0.10.14
python -m pipelines.benchmarks.benchmark_poses --data=lsp --mediapipe=mp/bin/python [--limit=150]

Each contender has a process of its own, and they take turns at each photo, so that a change in the host's
load slows them all alike. A photo is timed on its third showing, by when MediaPipe tracks its person and runs
no detector. Photos in which MediaPipe finds nobody are timed for no contender. Start-up runs from launching
Python to the first pose. Memory is read from /proc, so this needs Linux.
"""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

from dscnn_tf.evaluation.predictions import JointOrder, Predictions
from dscnn_tf.evaluation.scores import score
from dscnn_tf.evaluation.subset import Subset, select
from dscnn_tf.evaluation.tables import Table
from dscnn_tf.labels.load import load_labels
from dscnn_tf.progress import progress
from pipelines.benchmarks.time_poses import MEDIAPIPE, MEDIAPIPE_STILLS

DATA = flags.DEFINE_string("data", None, "LSP's folder.", required=True)
MODELS = flags.DEFINE_list("models", "int8,savedmodel", "Shipped models, or exported folders.")
PYTHON = flags.DEFINE_string("mediapipe", None, "The Python of an environment that has MediaPipe.")
LIMIT = flags.DEFINE_integer("limit", 0, "Use only the first so many test photos.", lower_bound=0)
_SHOWINGS = 3
_HEADER = [
    "Model",
    "PCK@0.2",
    "12 limb joints",
    "Strict PCP",
    "Median ms",
    "Mean ms",
    "Start-up s",
    "Peak MB",
]

Reply = dict[str, Any]
Worker = Callable[[Path, int], Reply]  # Takes a photo, and how many times to show it.


@contextlib.contextmanager
def worker(name: str) -> Iterator[Worker]:
    """A contender in its own process, which ends with the block."""
    python = str(PYTHON.value) if name in (MEDIAPIPE, MEDIAPIPE_STILLS) else sys.executable
    command = [python, str(Path(__file__).with_name("time_poses.py")), name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def show(photo: Path, showings: int) -> Reply:
            print(json.dumps({"photo": str(photo), "showings": showings}), file=process.stdin, flush=True)
            if not (line := process.stdout and process.stdout.readline()):
                sys.exit(f"Failed: {' '.join(command)}")
            return dict(json.loads(line))

        yield show


def take_turns(names: list[str], photos: list[Path]) -> tuple[dict[str, float], dict[str, list[Reply]]]:
    """Each contender's start-up in seconds, and its reply to each photo."""
    workers, start_ups = {}, {}
    replies: dict[str, list[Reply]] = {name: [] for name in names}
    with contextlib.ExitStack() as stack:
        for name in names:
            began = time.perf_counter()
            workers[name] = stack.enter_context(worker(name))
            workers[name](photos[0], 1)
            start_ups[name] = time.perf_counter() - began
        for number, photo in enumerate(progress(photos, desc="Timing", unit="photo")):
            for name in names[:: -1 if number % 2 else 1]:  # So that none always follows the same rival.
                replies[name].append(workers[name](photo, _SHOWINGS))
    return start_ups, replies


def accuracy(name: str, replies: list[Reply], subset: Subset) -> list[str]:
    """PCK and PCP are left blank for a contender that lacks some of LSP's joints."""
    order = JointOrder(replies[0]["names"], subset, name)
    joints = order(np.array([reply["joints"] for reply in replies]))
    figures = score(Predictions(name, joints, order.scored), subset)
    pck, pcp = (f"{figures[key]:.2f}" if order.scored.all() else "-" for key in ("pck", "pcp"))
    return [pck, f"{figures['pck_limb_joints']:.2f}", pcp]


def main(_: list[str]) -> None:
    (lsp,) = load_labels([Path(DATA.value)])
    subset = select(lsp, "test", LIMIT.value)
    names = [*MODELS.value, *([MEDIAPIPE] if PYTHON.value else [])]
    start_ups, replies = take_turns(names, subset.photos)
    seconds = np.array([[reply["seconds"] for reply in replies[name]] for name in names])
    milliseconds = 1000 * seconds[:, np.isfinite(seconds).all(axis=0)]

    scored = dict(replies)
    if PYTHON.value:  # Tracking carries a pose into the next photo, so its accuracy is taken on stills.
        with worker(MEDIAPIPE_STILLS) as show:
            scored[MEDIAPIPE] = [show(photo, 1) for photo in subset.photos]
    rows = [
        [
            name,
            *accuracy(name, scored[name], subset),
            *(f"{value:.1f}" for value in (np.median(own), own.mean(), start_ups[name])),
            str(replies[name][-1]["peak_mb"]),
        ]
        for name, own in zip(names, milliseconds, strict=True)
    ]
    print(Table(_HEADER, rows).markdown())
    print(f"\nScored on {len(subset.photos):,} photos, and timed on {milliseconds.shape[1]:,} of them.")
    if PYTHON.value:
        for name, own in zip(MODELS.value, milliseconds, strict=False):
            print(f"{name} takes {own.mean() / milliseconds[-1].mean():.2f} of MediaPipe's mean time.")


if __name__ == "__main__":
    app.run(main)
