"""`dscnn predict` on a folder of 12-megapixel JPEGs and on a 4K clip, beside decoding them and nothing more.

python -m pipelines.benchmarks.benchmark_large --photo=person.jpg [--count=20] [-- flags for dscnn predict]

Both inputs are enlarged from one photo, and are run at the given size and at ten times that. The command's
times include its start-up. Decoding alone is Pillow's and PyAV's own, to RGB, on every core.
"""

import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import PIL.Image
from absl import app, flags

from dscnn_tf.evaluation.tables import Table
from pipelines.benchmarks.inputs import repeat, write_large_clip, write_large_photo
from pipelines.commands import dscnn

PHOTO = flags.DEFINE_string("photo", None, "A photo of a person.", required=True)
COUNT = flags.DEFINE_integer("count", 20, "The photos in the folder.", lower_bound=1)
FRAMES = flags.DEFINE_integer("frames", 30, "The frames in the clip.", lower_bound=1)
_HEADER = [
    *("Input", "Seconds", "Decoding alone", "Times as long"),
    *("Cores busy", "Cores busy decoding", "Peak MB"),
]


def decode_photo(path: Path) -> None:
    with PIL.Image.open(path) as photo:
        photo.load()


def decode(path: Path) -> tuple[float, float]:
    """The seconds, and the processor's seconds, that a folder or a clip takes to decode."""
    began, used = time.perf_counter(), time.process_time()
    if path.is_dir():
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            list(pool.map(decode_photo, path.iterdir()))
    else:
        with av.open(path) as video:
            video.streams.video[0].codec_context.thread_type = "AUTO"
            converter = av.video.reformatter.VideoReformatter()
            for frame in video.decode(video=0):
                converter.reformat(frame, format="rgb24")
    return time.perf_counter() - began, time.process_time() - used


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """Works in another process, since a command's peak memory is at least that of the one that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def row(name: str, path: Path, arguments: list[str]) -> list[str]:
    alone, used_alone = apart(decode, path)
    before, usage, after = os.times(), dscnn("predict", path, *arguments), os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    figures = (usage.seconds, alone, usage.seconds / alone, used / usage.seconds, used_alone / alone)
    return [name, *(f"{value:.2f}" for value in figures), str(usage.peak_mb)]


def main(argv: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        photo, clip, repeated, folder = (
            Path(scratch, name) for name in ("a.jpg", "a.mp4", "b.mp4", "photos")
        )
        apart(write_large_photo, Path(PHOTO.value), photo)
        apart(write_large_clip, Path(PHOTO.value), FRAMES.value, clip)
        for count in (COUNT.value, 10 * COUNT.value):
            (folder / str(count)).mkdir(parents=True)
            for number in range(count):
                (folder / str(count) / f"{number}.jpg").hardlink_to(photo)
            rows.append(row(f"{count} photos", folder / str(count), argv[1:]))
        for times in (1, 10):
            apart(repeat, clip, times, repeated)
            rows.append(row(f"{times * FRAMES.value} frames", repeated, argv[1:]))
    print(Table(_HEADER, rows).markdown())


if __name__ == "__main__":
    app.run(main)
