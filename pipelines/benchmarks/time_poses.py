"""One contender of `benchmark_poses.py`. It runs in MediaPipe's environment too, which lacks this package.

It reads a request from each line of its input, and answers each with a line of JSON.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

MEDIAPIPE, MEDIAPIPE_STILLS = "mediapipe", "mediapipe-stills"
LANDMARKS = {  # MediaPipe's numbers for the limb joints.
    f"{side}_{part}": left + offset
    for part, left in {"shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23, "knee": 25, "ankle": 27}.items()
    for offset, side in enumerate(("left", "right"))
}
Contender = tuple[list[str], Callable[[Any], Any]]  # Its joints' names, and from pixels to joints (L, 2).


def ours(model: str) -> Contender:
    from dscnn_tf import Predictor

    predictor = Predictor.load(model, detector="none")
    return list(predictor.skeleton.joints), lambda image: predictor(image)[0].joints


def mediapipe(stills: bool) -> Contender:
    """Pose Full, given its best chance: a margin of a quarter, and a detector that is easy to please."""
    from mediapipe import solutions

    pose = solutions.pose.Pose(stills, model_complexity=1, min_detection_confidence=0.1)

    def find(image: Any) -> Any:
        margin = max(image.shape) // 4
        padded = np.pad(image, ((margin, margin), (margin, margin), (0, 0)))
        if (found := pose.process(padded).pose_landmarks) is None:
            return np.full((len(LANDMARKS), 2), np.nan)
        points = np.array([(found.landmark[n].x, found.landmark[n].y) for n in LANDMARKS.values()])
        return points * padded.shape[1::-1] - margin

    return list(LANDMARKS), find


def peak_mb() -> int:
    """This process's own peak. `ru_maxrss` would start from that of the script that launched it."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return round(int(kilobytes) / 2**10)


def main(model: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    theirs = model in (MEDIAPIPE, MEDIAPIPE_STILLS)
    names, find = mediapipe(model == MEDIAPIPE_STILLS) if theirs else ours(model)
    for request in map(json.loads, sys.stdin):
        with PIL.Image.open(request["photo"]) as photo:
            image = np.array(photo.convert("RGB"))
        poses = []
        for _ in range(request["showings"]):
            began = time.perf_counter()
            poses.append(find(image))
            seconds = time.perf_counter() - began
        answer = {
            "names": names,
            "joints": poses[0].tolist(),
            "seconds": seconds if np.isfinite(poses).all() else float("nan"),
            "peak_mb": peak_mb(),
        }
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
