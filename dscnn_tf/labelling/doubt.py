"""Choosing the frames that are most worth correcting: those that the model is unsure of, and that differ."""

from collections.abc import Iterable, Sequence

import numpy as np
import PIL.Image

from dscnn_tf.geometry import Array, Image
from dscnn_tf.labelling.annotations import Entry

_SIDE = 16  # Of a thumbnail.
_DIFFERENT = 64  # Two frames are wholly different once some cell of their thumbnails differs by this much.
_POOL = 2048  # How many frames are held at a time, unless many are asked for.


def thumbnail(image: Image) -> bytes:
    """A frame in miniature and in grey. A subject that moves changes a few of its cells by much."""
    return PIL.Image.fromarray(image).resize((_SIDE, _SIDE), PIL.Image.Resampling.BOX).convert("L").tobytes()


def doubt(annotations: Sequence[Entry], people: bool) -> float:
    """From 0 to 1: what the joints' scores lack of 1, on average. A frame that shows nobody has none.

    Photos often cut `people` off, so their joints that are surely out of view do not count. An animal's do,
    since a model that has lost a part of one gives that part a score near 0 too.
    """
    doubts = []
    for entry in annotations:
        counted = (np.array(entry["keypoints"][2::3]) > 0) | (not people)
        counted[entry["unknown_keypoints"]] = True
        doubts.append(1 - np.array(entry["keypoint_scores"])[counted].mean())
    return float(np.mean(doubts)) if doubts else 0.0


def most_doubtful(frames: Iterable[tuple[float, bytes]], count: int) -> set[int]:
    """The places of `count` of these frames, each given as its doubt and its thumbnail.

    Memory does not grow with their number: whenever the pool is full, its better half is kept.
    """
    size = max(_POOL, 4 * count)
    pool: list[tuple[int, float, bytes]] = []
    for place, frame in enumerate(frames):
        pool.append((place, *frame))
        if len(pool) == size:
            pool = _varied(pool, size // 2)
    return {place for place, _, _ in _varied(pool, count)}


def _varied(pool: list[tuple[int, float, bytes]], count: int) -> list[tuple[int, float, bytes]]:
    """Takes, again and again, the frame with the most doubt times difference from the nearest one taken."""
    doubts = np.array([each for _, each, _ in pool]) + 1e-6  # So that variety decides where doubt cannot.
    cells = np.array([np.frombuffer(each, np.uint8) for _, _, each in pool], np.int16)
    nearest: Array = np.full(len(pool), _DIFFERENT)
    taken: list[int] = []
    while len(taken) < min(count, len(pool)):
        taken.append(best := int(np.argmax(doubts * (nearest + 1e-3))))
        nearest = np.minimum(nearest, np.abs(cells - cells[best]).max(axis=-1))
        doubts[best] = -1
    return [pool[index] for index in taken]
