"""Runs `dscnn predict` on a video, and on the same video repeated, and reports time, memory and tracks.

python -m pipelines.benchmarks.benchmark_video --video=clip.mp4 [--repeats=1,10] [-- flags for dscnn predict]

With --mediapipe=PYTHON, as in `benchmark_poses.py`, `Predictor.load().stream` instead takes turns with
MediaPipe Pose Full's tracking. Both have their default settings, decoding is timed, and start-up is not.
"""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from absl import app, flags

from pipelines.benchmarks.inputs import repeat
from pipelines.benchmarks.turns import Contender, take_turns
from pipelines.commands import dscnn

VIDEO = flags.DEFINE_string("video", None, "The video to run on.", required=True)
REPEATS = flags.DEFINE_list("repeats", "1,10", "The lengths to run, as multiples of the video's.")
PYTHON = flags.DEFINE_string("mediapipe", None, "The Python of an environment that has MediaPipe.")
DETECTOR = flags.DEFINE_string("detector", "auto", "Our detector, beside MediaPipe.")
TURNS = flags.DEFINE_integer("turns", 3, "How often each is timed, beside MediaPipe.", lower_bound=1)


def measure(video: Path, arguments: list[str]) -> dict[str, object]:
    """One whole command, start-up included."""
    usage = dscnn("predict", video, *arguments)
    frames: dict[int, list[int]] = defaultdict(list)
    for result in map(json.loads, usage.output.splitlines()):
        for person in result["people"]:
            frames[person["track"]].append(result["frame"])
    return {
        "seconds": round(usage.seconds, 1),
        "peak_mb": usage.peak_mb,
        "tracks": len(frames),
        "first_and_last_frames": [[seen[0], seen[-1]] for seen in frames.values()],
    }


def beside_mediapipe(video: Path) -> dict[str, object]:
    """The median of each one's seconds for the whole video, and the frames in which it found a pose."""
    contenders = {
        "ours": Contender("ours_video", (DETECTOR.value,)),
        "mediapipe": Contender("mediapipe_video", python=str(PYTHON.value)),
    }
    _, replies = take_turns(contenders, [video] * TURNS.value, 1)
    seconds = {name: statistics.median(reply["seconds"] for reply in own) for name, own in replies.items()}
    figures = {name: own[-1] | {"seconds": round(seconds[name], 2)} for name, own in replies.items()}
    return {**figures, "times_as_fast": round(seconds["mediapipe"] / seconds["ours"], 2)}


def main(argv: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for times in map(int, REPEATS.value):
            video = Path(folder, f"x{times}.mp4")
            length = round(repeat(Path(VIDEO.value), times, video), 1)
            figures = beside_mediapipe(video) if PYTHON.value else measure(video, argv[1:])
            print(json.dumps({"video_seconds": length, **figures}), flush=True)


if __name__ == "__main__":
    app.run(main)
