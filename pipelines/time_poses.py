"""One contender of `benchmark_poses.py`. It runs in MediaPipe's environment too, which lacks this package.

python time_poses.py MODEL PHOTO_LIST RESULT.npz
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

LANDMARKS = [28, 26, 24, 23, 25, 27, 16, 14, 12, 11, 13, 15]  # MediaPipe's numbers for LSP's first 12 joints.
Finder = Callable[[Any], Any]


def ours(model: str) -> Finder:
    from dscnn_tf import Predictor

    predictor = Predictor.load(None if model == "default" else model, detector="none")
    return lambda image: predictor(image)[0].joints


def mediapipe(tracking: bool) -> Finder:
    """Pose Full, given its best chance: a margin of a quarter, and a detector that is easy to please."""
    from mediapipe import solutions

    pose = solutions.pose.Pose(not tracking, model_complexity=1, min_detection_confidence=0.1)

    def find(image: Any) -> Any:
        margin = max(image.shape) // 4
        padded = np.pad(image, ((margin, margin), (margin, margin), (0, 0)))
        if (found := pose.process(padded).pose_landmarks) is None:
            return np.full((len(LANDMARKS), 2), np.nan)
        points = np.array([(found.landmark[n].x, found.landmark[n].y) for n in LANDMARKS])
        return points * padded.shape[1::-1] - margin

    return find


def read(photo: str) -> Any:
    return np.ascontiguousarray(np.asarray(cv2.imread(photo))[..., ::-1])


def main(model: str, photo_list: str, result: str) -> None:
    photos = Path(photo_list).read_text().splitlines()
    began = time.perf_counter()
    find = mediapipe(tracking=False) if model == "mediapipe" else ours(model)
    find(read(photos[0]))
    start_up = time.perf_counter() - began
    joints = [find(read(photo)) for photo in photos]

    # A photo is timed on its third showing, by when MediaPipe tracks its person and runs no detector.
    if model == "mediapipe":
        del find
        find = mediapipe(tracking=True)
    seconds = []
    for image in map(read, photos[::5]):
        if np.isfinite([find(image), find(image)]).all():
            began = time.perf_counter()
            find(image)
            seconds.append(time.perf_counter() - began)
    np.savez(result, joints=joints, seconds=seconds, start_up=start_up)


if __name__ == "__main__":
    main(*sys.argv[1:])
