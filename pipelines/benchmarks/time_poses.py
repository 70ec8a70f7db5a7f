"""One contender of `turns.py`. It runs in MediaPipe's environment too, which lacks this package.

It reads a request from each line of its input, and answers each with a line of JSON.
"""

import functools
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

LANDMARKS = {  # MediaPipe's numbers for the limb joints.
    f"{side}_{part}": left + offset
    for part, left in {"shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23, "knee": 25, "ankle": 27}.items()
    for offset, side in enumerate(("left", "right"))
}
Answer = Callable[[str, int], dict[str, Any]]  # Takes a file, and how many times to show it.


def pixels(path: str) -> Any:
    with PIL.Image.open(path) as photo:
        return np.array(photo.convert("RGB"))


def timed(work: Callable[[], Any], showings: int) -> tuple[list[Any], float]:
    """Each showing's result, and the last one's seconds."""
    results = []
    for _ in range(showings):
        began = time.perf_counter()
        results.append(work())
        seconds = time.perf_counter() - began
    return results, seconds


def ours(model: str, detector: str) -> Answer:
    from dscnn_tf import Predictor

    predictor = Predictor.load(model, detector)

    def answer(path: str, showings: int) -> dict[str, Any]:
        (poses, *_), seconds = timed(functools.partial(predictor, pixels(path)), showings)
        joints = poses[0].joints.tolist() if poses else None
        return {
            "names": predictor.skeleton.joints,
            "joints": joints,
            "people": len(poses),
            "seconds": seconds,
        }

    return answer


def mediapipe(stills: bool = False) -> Answer:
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

    def answer(path: str, showings: int) -> dict[str, Any]:
        poses, seconds = timed(functools.partial(find, pixels(path)), showings)
        seconds = seconds if np.isfinite(poses).all() else float("nan")
        return {"names": list(LANDMARKS), "joints": poses[0].tolist(), "seconds": seconds}

    return answer


def network(file: str) -> Answer:
    """An ONNX network alone, given its best chance: fitting the photo to its input is not timed."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2  # As ours has.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Its threads rest between turns.
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    (wanted,) = session.get_inputs()

    def answer(path: str, showings: int) -> dict[str, Any]:
        fitted = np.asarray(PIL.Image.fromarray(pixels(path)).resize(wanted.shape[:1:-1]), np.float32) / 255
        feed = {wanted.name: np.ascontiguousarray(fitted.transpose(2, 0, 1)[None])}
        return {"seconds": timed(lambda: session.run(None, feed), showings)[1]}

    return answer


def on_video(posed: Callable[[str], list[bool]]) -> Answer:
    """`posed` says of each frame of a video whether it has a pose."""

    def answer(path: str, showings: int) -> dict[str, Any]:
        (frames, *_), seconds = timed(lambda: posed(path), showings)
        return {"frames": len(frames), "frames_with_a_pose": sum(frames), "seconds": seconds}

    return answer


def ours_video(detector: str) -> Answer:
    from dscnn_tf import Predictor

    predictor = Predictor.load(detector=detector)
    return on_video(lambda path: [bool(result.poses) for result in predictor.stream(path)])


def mediapipe_video() -> Answer:
    """Pose Full as its manual runs it on a video: OpenCV decodes, and it tracks from frame to frame."""
    import cv2
    from mediapipe import solutions

    pose = solutions.pose.Pose(model_complexity=1)

    def posed(path: str) -> list[bool]:
        video, frames = cv2.VideoCapture(path), []
        while (frame := video.read()[1]) is not None:
            frames.append(pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).pose_landmarks is not None)
        return frames

    return on_video(posed)


KINDS: dict[str, Callable[..., Answer]] = {
    "ours": ours,
    "ours_video": ours_video,
    "mediapipe": mediapipe,
    "mediapipe_stills": functools.partial(mediapipe, stills=True),
    "mediapipe_video": mediapipe_video,
    "network": network,
}


def peak_mb() -> int:
    """This process's own peak. `ru_maxrss` would start from that of the script that launched it."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return round(int(kilobytes) / 2**10)


def main(kind: str, *arguments: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    answer = KINDS[kind](*arguments)
    for path, showings in map(json.loads, sys.stdin):
        print(json.dumps(answer(path, showings) | {"peak_mb": peak_mb()}), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
