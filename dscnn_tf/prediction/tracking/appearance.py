"""Cheap looks at pixels: whether a box holds the same subject, and whether they or the scene have moved."""

import numpy as np
import PIL.Image

from dscnn_tf.geometry import Array, Image, centres, grown, sizes
from dscnn_tf.media.crops import cut_out

_LEVELS = 4  # Of each channel, in a histogram.
_SAMPLES = 4  # The rows of pixels that a thumbnail's cell is the mean of.
_MARGIN = 0.1  # What is watched around a subject's box, as a share of its long side.

_SCENE_CELLS = 96  # Along the frame's long side.
_CHANGED_LEVEL = 0.1  # Of the scene's range of levels: above compression and a drifting exposure.
_CHANGED_CELLS = 4  # About a person a twentieth of the frame's width tall.

_SUBJECT_CELLS = 36  # Along the long side of a box and its margin.
_NOISE_LEVEL = 8  # Of 255, in one cell.
_CREEP = 0.35  # The share of a cell by which an edge may move unnoticed: about 1% of the subject's length.


def colours(image: Image, box: Array) -> Array:
    """The colour histogram of a box's middle, which is mostly the person, as a unit vector."""
    grid = np.linspace(-0.3, 0.3, 24)[:, None] * sizes(box) + centres(box)
    x, y = np.clip(grid, 0, np.array(image.shape[1::-1]) - 1).astype(int).T
    levels = image[np.ix_(y, x)].reshape(-1, 3, 1) * ((_LEVELS - 1) / 255)
    shares = np.maximum(1 - np.abs(levels - np.arange(_LEVELS)), 0)  # Soft bins, so that light may drift.
    histogram = np.einsum("pr,pg,pb->rgb", *shares.swapaxes(0, 1)).ravel()
    return np.sqrt(histogram / histogram.sum())


def difference(first: Array, second: Array) -> float:
    """The Hellinger distance between two results of `colours`, from 0 to 1."""
    return float(np.sqrt(max(1 - first @ second, 0)))


class Stillness:
    """A subject's box in miniature, as the model last saw it."""

    def __init__(self, image: Image, box: Array) -> None:
        self._box = grown(box, _MARGIN)
        self._cells = self._thumbnail(image)
        # An edge that moves changes a cell in proportion to its contrast, so dark clothes count as light do.
        around = np.pad(self._cells, ((1, 1), (1, 1), (0, 0)), "edge")
        neighbours = np.stack([around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]])
        self._limits = (_NOISE_LEVEL + _CREEP * np.abs(neighbours - self._cells).max(axis=0)).astype(np.int16)

    def holds(self, image: Image) -> bool:
        """Whether nothing in or beside the box has moved since, however slowly."""
        cells = self._thumbnail(image)
        return cells.shape == self._cells.shape and bool((np.abs(cells - self._cells) <= self._limits).all())

    def _thumbnail(self, image: Image) -> Array:
        return _thumbnail(cut_out(image, self._box)[0], _SUBJECT_CELLS / sizes(self._box).max())


class Scene:
    """A frame in miniature, as the detector last saw it, with the boxes of the subjects in it."""

    def __init__(self, image: Image, boxes: list[Array]) -> None:
        self._scale = min(_SCENE_CELLS / max(image.shape), 1)
        self._cells, self._boxes = _thumbnail(image, self._scale), boxes

    def changed(self, image: Image, boxes: list[Array]) -> bool:
        """Whether something has changed away from where the known subjects were, and from their `boxes`."""
        cells = _thumbnail(image, self._scale)
        if cells.shape != self._cells.shape:
            return True
        changed = np.abs(cells - self._cells) > max(_CHANGED_LEVEL * np.ptp(self._cells), _NOISE_LEVEL)
        for box in self._boxes + boxes:
            x0, y0, x1, y1 = np.maximum(np.round(grown(box, _MARGIN) * self._scale), 0).astype(int)
            changed[y0:y1, x0:x1] = False
        return bool(changed.any() and changed.any(axis=-1).sum() >= _CHANGED_CELLS)


def _thumbnail(image: Image, scale: float) -> Array:
    """It samples whole rows, which are much quicker to read than single pixels."""
    width, height = (max(round(side * min(scale, 1)), 1) for side in image.shape[1::-1])
    rows = (np.arange(height * _SAMPLES) + 0.5) * (len(image) / (height * _SAMPLES))
    bands = image[rows.astype(int).reshape(height, _SAMPLES)].sum(axis=1, dtype=np.uint16) // _SAMPLES
    picture = PIL.Image.fromarray(bands.astype(np.uint8))
    return np.asarray(picture.resize((width, height), PIL.Image.Resampling.BOX), np.int16)
