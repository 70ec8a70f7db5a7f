"""A detector's training pictures: mosaics of up to four scenes, each scaled, turned and cut at random."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.cells import STRIDES
from dscnn_tf.geometry import Array, Image, Size
from dscnn_tf.records.appearance import hazy, recoloured
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.scenes import Scene
from dscnn_tf.records.settings import AugmentationSettings
from dscnn_tf.records.warp import after_turn, log_uniform, to_shares, transform, warp

SUBJECT, IGNORED = 1, -1  # What a box is, in its fifth column. A row of zeros fills the table.
_LONGEST = 384  # A mosaic's long side. A detector of a larger size trains on parts of its frames.
_MOST_BOXES = 512
_TILES = {(1, 1): 0.35, (2, 1): 0.3, (2, 2): 0.35}  # How often the long and the short side are divided so.
_SCALES = {"person": (0.6, 2.0), "frame": (0.7, 1.4)}  # Of a scene, over its scale in prediction.
_STRETCH = 0.15  # Prediction stretches an image a little, to whole cells.
_EMPTY_CHANCE = 0.3  # A scene of nobody is chosen so much less often than one with a subject.
_FOCUSED = 0.7  # The share of tiles that are placed to show one chosen subject.
_CLOSE_UPS, _CLOSE_UP_SIZES = 0.2, (0.7, 2.2)  # Their share of whole mosaics, and sizes over the short side.
_MOST_ENLARGED = 4.0
_HAZY = 0.3  # The share of tiles, for each unit of --colour.
_SLIVER, _LEAST_SIDE = 0.2, 3  # So small a share of a box, or so few pixels, is neither a subject nor none.


@dataclass(frozen=True)
class MosaicDrawer:
    """Draws the same mosaics for the same seed and step, in any process.

    image (H, W, 3): wide at even steps and tall at odd ones, so that subjects fill either side.
    boxes (G, 5): in its pixels, then `SUBJECT` or `IGNORED`.
    """

    RECORDS_EACH: ClassVar[int] = 4  # A step reads this many scenes for each mosaic, to choose tiles from.

    subject: Subject
    settings: AugmentationSettings
    side: int  # The detector's size.
    seed: int = 0

    def size(self, step: int) -> Size:
        long = min(self.side, _LONGEST)
        short = round(long * 2 / 3 / STRIDES[-1]) * STRIDES[-1]
        return (short, long) if step % 2 else (long, short)

    def batch(self, scenes: Sequence[Scene], step: int, part: slice = slice(None)) -> dict[str, Array]:
        """The mosaics of a step's scenes, or of a worker's part of them."""
        image = functools.cache(lambda index: scenes[index].image())
        chances = np.array([1 if len(scene.boxes) else _EMPTY_CHANCE for scene in scenes])
        width, height = self.size(step)
        indices = range(len(scenes) // self.RECORDS_EACH)[part]
        images = np.empty((len(indices), height, width, 3), np.uint8)
        tables = np.zeros((len(indices), _MOST_BOXES, 5), np.float32)
        for index, canvas, table in zip(indices, images, tables, strict=True):
            rng, rows = np.random.default_rng([self.seed, step, index]), []
            tiles = _tiles((width, height), rng)
            for x0, y0, x1, y1 in tiles:
                chosen = rng.choice(len(scenes), p=chances / chances.sum())
                pixels, boxes = self._tile(scenes[chosen], image(chosen), (x1 - x0, y1 - y0), len(tiles), rng)
                pixels = hazy(pixels, rng) if rng.random() < _HAZY * self.settings.colour else pixels
                canvas[y0:y1, x0:x1] = recoloured(pixels, self.settings.colour, rng)
                rows.append(boxes + np.array([x0, y0, x0, y0, 0]))
            boxes = np.concatenate(rows)
            largest = np.argsort(-geometry.sizes(boxes[:, :4]).prod(axis=-1))[:_MOST_BOXES]
            table[: len(largest)] = boxes[largest]
        return {"image": images, "boxes": tables}

    def _tile(
        self, scene: Scene, image: Image, size: Size, tiles: int, rng: np.random.Generator
    ) -> tuple[Image, Array]:
        turn = self._turn(rng)
        frame, boxes = _turned(geometry.whole_image(image), turn), _turned(scene.boxes, turn)
        patch = self._patch(frame, boxes[~scene.crowd], np.array(size), tiles, rng)
        shares = to_shares(patch)
        boxes = (transform(boxes.reshape(-1, 2), shares) * size).reshape(-1, 4)
        shown = np.clip(boxes, 0, np.tile(size, 2))
        sizes, whole = geometry.sizes(shown), geometry.sizes(boxes).prod(axis=-1)
        sliver = (sizes.prod(axis=-1) < _SLIVER * whole) & (sizes.min(axis=-1) < STRIDES[-1])
        ignored = scene.crowd | sliver | (sizes.min(axis=-1) < _LEAST_SIDE)
        table = np.column_stack([shown, np.where(ignored, IGNORED, SUBJECT)])
        pixels = warp(image, after_turn(shares, turn), size)
        return pixels, table[sizes.min(axis=-1) > 0]

    def _turn(self, rng: np.random.Generator) -> Array:
        """Quarter turns and a mirror, which keep a box tight."""
        tumbles = not self.subject.upright or rng.random() < self.settings.tumble
        turn = np.linalg.matrix_power([[0, -1], [1, 0]], int(rng.integers(4)) * tumbles)
        return turn * (-1 if self.settings.mirror and rng.random() < 0.5 else 1, 1)

    def _patch(self, frame: Array, boxes: Array, size: Array, tiles: int, rng: np.random.Generator) -> Array:
        """The part of a turned scene that a tile shows. It leaves the frame only if it is larger."""
        scale = self.side / geometry.sizes(frame).max() * log_uniform(_SCALES[self.subject.framing], rng)
        scale *= tiles**-0.25
        focus = frame[:2] + rng.random(2) * geometry.sizes(frame)
        if len(boxes) and tiles == 1 and self.subject.framing == "person" and rng.random() < _CLOSE_UPS:
            box = boxes[geometry.sizes(boxes).prod(axis=-1).argmax()]
            wanted = size.min() * log_uniform(_CLOSE_UP_SIZES, rng) / geometry.sizes(box).max()
            scale = max(scale, min(wanted, _MOST_ENLARGED))
            focus = np.array([geometry.centres(box)[0], box[1] + 0.3 * size[1] / scale])
        elif len(boxes) and rng.random() < _FOCUSED:
            focus = geometry.centres(rng.choice(boxes))
        extent = size / scale * np.exp(rng.uniform(-0.5, 0.5, 2) * _STRETCH)
        ends = np.sort([frame[:2], frame[2:] - extent], axis=0)
        corner = np.clip(focus - extent * rng.uniform(0.2, 0.8, 2), *ends)
        return np.concatenate([corner, corner + extent])


def _tiles(size: Size, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
    parts = list(_TILES)[rng.choice(len(_TILES), p=list(_TILES.values()))]
    across, down = (
        [0, round(length * rng.uniform(0.3, 0.7)), length] if count > 1 else [0, length]
        for length, count in zip(size, parts if size[0] >= size[1] else parts[::-1], strict=True)
    )
    return [
        (across[x], down[y], across[x + 1], down[y + 1])
        for x in range(len(across) - 1)
        for y in range(len(down) - 1)
    ]


def _turned(boxes: Array, turn: Array) -> Array:
    return geometry.bounds(boxes.reshape(*boxes.shape[:-1], 2, 2) @ turn.T)
