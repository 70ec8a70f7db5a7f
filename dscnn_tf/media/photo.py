"""A photo's file, decoded no more finely than it is asked for."""

import math
from pathlib import Path

from dscnn_tf.geometry import Image
from dscnn_tf.media.images import decode_reduced


class Photo:
    """`source` is the file's path or its bytes."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._pixels: Image | None = None

    def pixels(self) -> Image:
        return self.preview(0)[0]

    def preview(self, side: int) -> tuple[Image, int]:
        """As `decode_reduced`."""
        if self._pixels is not None and max(self._pixels.shape) < 2 * (side or math.inf):
            return self._pixels, 1
        image, factor = decode_reduced(self._source, side)
        if factor == 1:
            self._pixels = image
        return image, factor
