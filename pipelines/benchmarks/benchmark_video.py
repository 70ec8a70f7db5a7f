"""Runs `dscnn predict` on a video, and on the same video repeated, and reports time, memory and tracks.

python -m pipelines.benchmarks.benchmark_video --video=clip.mp4 [--repeats=1,10] [-- flags for dscnn predict]
"""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

import av
from absl import app, flags

from pipelines.commands import dscnn

VIDEO = flags.DEFINE_string("video", None, "The video to run on.", required=True)
REPEATS = flags.DEFINE_list("repeats", "1,10", "The lengths to run, as multiples of the video's.")


def repeat(source: str, times: int, target: Path) -> float:
    """Writes a video's picture track several times over, without decoding it. Returns its seconds."""
    with av.open(target, "w") as output, av.open(source) as video:
        stream = output.add_stream_from_template(video.streams.video[0])
        packets = [packet for packet in video.demux(video=0) if packet.size]
        stamps = [(packet.pts, packet.dts, packet.time_base) for packet in packets]
        length = sum(packet.duration or 0 for packet in packets)
        for offset in range(0, times * length, length):
            for packet, (pts, dts, unit) in zip(packets, stamps, strict=True):
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, unit, packet.is_keyframe
                copy.pts, copy.dts = (pts or 0) + offset, None if dts is None else dts + offset
                copy.duration = packet.duration
                output.mux(copy)
        return float(times * length * stamps[0][2])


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


def main(argv: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for times in map(int, REPEATS.value):
            video = Path(folder, f"x{times}.mp4")
            length = round(repeat(VIDEO.value, times, video), 1)
            print(json.dumps({"video_seconds": length, **measure(video, argv[1:])}), flush=True)


if __name__ == "__main__":
    app.run(main)
