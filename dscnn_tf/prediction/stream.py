"""One loop over the frames of a video file, a camera or a list."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from dscnn_tf.errors import require
from dscnn_tf.geometry import Image
from dscnn_tf.media.images import is_sequence
from dscnn_tf.media.suffixes import PHOTOS
from dscnn_tf.prediction.inputs import as_pixels, swap_red_and_blue
from dscnn_tf.prediction.results import Result
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings

if TYPE_CHECKING:
    from dscnn_tf.prediction.predictor import Predictor

Frames = str | os.PathLike[str] | Iterable[Any]
FrameBoxes = ArrayLike | Mapping[int, ArrayLike] | None

_USUAL_FPS = 30.0


def stream(
    predictor: Predictor,
    source: Frames,
    settings: TrackSettings,
    bgr: bool,
    fps: float | None,
    boxes: FrameBoxes,
    detections: FrameBoxes,
) -> Iterator[Result]:
    """See `Predictor.stream`."""
    require(fps is None or 0 < fps < math.inf, f"fps={fps}: must be a number above 0.")
    if isinstance(source, str | os.PathLike):
        require(fps is None, f"fps={fps}: a video file has its own times. Leave fps out.")
        name, frames = os.fspath(source), _file_frames(Path(source).expanduser())
    else:
        require(
            isinstance(source, Iterable)
            and not isinstance(source, bytes)
            and getattr(source, "ndim", 4) == 4,
            f"source: must be a video's path or an iterable of frames, not one {type(source).__name__}.",
        )
        name, frames = "frames", _given_frames(source, bgr, fps)
    given = {"boxes": boxes, "detections": detections}
    listed = {kind: each for kind, each in given.items() if isinstance(each, Mapping)}
    fixed: dict[str, Any] = {kind: each for kind, each in given.items() if kind not in listed}
    tracker = Tracker(predictor, settings, **fixed)
    for index, time, image in frames:
        own: dict[str, Any] = {kind: each.get(index, ()) for kind, each in listed.items()}
        poses = tracker(image, time, **own)
        yield Result(name, predictor.skeleton, poses, index, time, swap_red_and_blue(image) if bgr else image)


def _file_frames(path: Path) -> Iterator[tuple[int, float, Image]]:
    from dscnn_tf.media.video import open_video  # Photos never need PyAV.

    still = path.suffix.lower() in PHOTOS and path.is_file() and not is_sequence(path)
    require(not still, f"{path}: is a photo. Call the predictor on it, or stream a list of photos.")
    with open_video(path) as video:
        yield from ((frame.index, frame.time, frame.image) for frame in video)


def _given_frames(items: Iterable[Any], bgr: bool, fps: float | None) -> Iterator[tuple[int, float, Image]]:
    """Each frame's number, time and RGB pixels, which are copied since a camera may fill its own again."""
    fps = fps or (_USUAL_FPS if isinstance(items, Sized) else None)
    began = None
    for index, item in enumerate(items):
        if isinstance(item, tuple) and len(item) == 2:
            image, time = item[0], float(item[1])
        else:
            now = perf_counter()
            began = began or now
            image, time = item, index / fps if fps else now - began
        yield index, time, as_pixels(image, bgr).copy()
