"""Accuracy, latency, start-up and memory of pose models on LSP's test photos, beside MediaPipe Pose Full.

python -m venv /tmp/mp && /tmp/mp/bin/pip install mediapipe==0.10.14
python pipelines/benchmark_poses.py --data=lsp --mediapipe=/tmp/mp/bin/python
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags
from commands import measure

from dscnn_tf.evaluation.scores import score_poses
from dscnn_tf.evaluation.tables import Table
from dscnn_tf.labels.load import load_labels

DATA = flags.DEFINE_string("data", None, "LSP's folder.", required=True)
MODELS = flags.DEFINE_list("models", "default,int8", "Shipped models, or exported folders.")
MEDIAPIPE = flags.DEFINE_string("mediapipe", None, "The Python of an environment that has MediaPipe.")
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


def main(_: list[str]) -> None:
    (lsp,) = load_labels([Path(DATA.value)])
    contenders = dict.fromkeys(MODELS.value, sys.executable) | (
        {"mediapipe": MEDIAPIPE.value} if MEDIAPIPE.value else {}
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        photos, file = Path(folder, "photos.txt"), Path(folder, "result.npz")
        photos.write_text("\n".join(str(person.image) for person in lsp.people if person.split == "test"))
        for name, python in contenders.items():
            usage = measure(python, Path(__file__).with_name("time_poses.py"), name, photos, file)
            result = dict(np.load(file))
            count = result["joints"].shape[1]
            scores = score_poses(result["joints"], lsp, names=lsp.skeleton.joints[:count])
            pck, pcp = (f"{scores[key]:.2f}" if count == len(lsp.skeleton) else "-" for key in ("pck", "pcp"))
            milliseconds = 1000 * result["seconds"]
            times = (f"{t:.1f}" for t in (np.median(milliseconds), milliseconds.mean(), result["start_up"]))
            rows.append([name, pck, f"{scores['pck_limb_joints']:.2f}", pcp, *times, str(usage.peak_mb)])
    print(Table(_HEADER, rows).markdown())


if __name__ == "__main__":
    app.run(main)
