"""Accuracy, latency, start-up and memory of pose models on LSP's test photos, beside MediaPipe Pose Full.

python -m venv mp && mp/bin/pip install mediapipe==0.10.14
python -m pipelines.benchmarks.benchmark_poses --data=lsp --mediapipe=mp/bin/python [--limit=150]

Each contender has a process of its own, and they take turns at each photo, so that a change in the host's
load slows them all alike. A photo is timed on its third showing, by when MediaPipe tracks its person and runs
no detector. Photos in which MediaPipe finds nobody are timed for no contender. Start-up runs from launching
Python to the first pose. Memory is read from /proc, so this needs Linux.
"""

from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf.evaluation.predictions import JointOrder, Predictions
from dscnn_tf.evaluation.scores import score
from dscnn_tf.evaluation.subset import Subset, select
from dscnn_tf.evaluation.tables import Table
from dscnn_tf.labels.load import load_labels
from pipelines.benchmarks.turns import Contender, Reply, take_turns, worker

DATA = flags.DEFINE_string("data", None, "LSP's folder.", required=True)
MODELS = flags.DEFINE_list("models", "int8,savedmodel", "Shipped models, or exported folders.")
PYTHON = flags.DEFINE_string("mediapipe", None, "The Python of an environment that has MediaPipe.")
LIMIT = flags.DEFINE_integer("limit", 0, "Use only the first so many test photos.", lower_bound=0)
MEDIAPIPE = "mediapipe"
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
    contenders = {model: Contender("ours", (model, "none")) for model in MODELS.value}
    if PYTHON.value:
        contenders[MEDIAPIPE] = Contender("mediapipe", python=PYTHON.value)
    names = list(contenders)
    start_ups, replies = take_turns(contenders, subset.photos, _SHOWINGS)
    seconds = np.array([[reply["seconds"] for reply in replies[name]] for name in names])
    milliseconds = 1000 * seconds[:, np.isfinite(seconds).all(axis=0)]

    scored = dict(replies)
    if PYTHON.value:  # Tracking carries a pose into the next photo, so its accuracy is taken on stills.
        with worker(Contender("mediapipe_stills", python=PYTHON.value)) as show:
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
