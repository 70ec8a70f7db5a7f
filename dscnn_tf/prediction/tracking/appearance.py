"""Cheap looks at pixels: whether a box still holds the same person, and whether a scene has changed."""

import numpy as np
import PIL.Image

from dscnn_tf.geometry import Array, Image, centres, grown, sizes

_THUMBNAIL = 96  # Its long side.
_SAMPLES = 4  # Each of its cells is the mean of at least this many pixels by as many.
_CHANGED_LEVEL = 25  # Of 255: above noise, compression and a drifting exposure.
_CHANGED_CELLS = 12  # About a person a tenth of the frame's height.
_LEVELS = 4  # Of each channel, in a histogram.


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


class Scene:
    """A frame in miniature, less the boxes of the people known to be in it."""

    def __init__(self, image: Image, boxes: list[Array]) -> None:
        self._scale = _THUMBNAIL / max(image.shape)
        width, height = (max(round(side * self._scale), 1) for side in image.shape[1::-1])
        self._size = width, height
        self._pixels = self._thumbnail(image)
        self._watched = np.ones(self._pixels.shape[:2], bool)
        for box in boxes:
            x0, y0, x1, y1 = np.maximum(np.round(grown(box, 0.1) * self._scale), 0).astype(int)
            self._watched[y0:y1, x0:x1] = False

    def changed(self, image: Image) -> bool:
        """Whether someone may have come in since, or left their box."""
        change = np.abs(self._thumbnail(image) - self._pixels).max(axis=-1)
        return bool((change[self._watched] > _CHANGED_LEVEL).sum() >= _CHANGED_CELLS)

    def _thumbnail(self, image: Image) -> Array:
        step = max(max(image.shape) // (_SAMPLES * _THUMBNAIL), 1)
        picture = PIL.Image.fromarray(image[::step, ::step])
        return np.asarray(picture.resize(self._size, PIL.Image.Resampling.BOX), np.int16)
