"""A photo's file, decoded no more finely than it is asked for."""

from pathlib import Path

from dscnn_tf.geometry import Image
from dscnn_tf.media.images import decode_reduced


class Photo:
    """`source` is the file's path or its bytes."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._decoded: dict[int, tuple[Image, int]] = {}  # By the side that was asked for.

    def pixels(self) -> Image:
        whole = (image for image, factor in self._decoded.values() if factor == 1)
        return image if (image := next(whole, None)) is not None else self.preview(0)[0]

    def preview(self, side: int) -> tuple[Image, int]:
        """As `decode_reduced`. Ask for it before `pixels`, which it often turns out to be."""
        if side not in self._decoded:
            self._decoded[side] = decode_reduced(self._source, side)
        return self._decoded[side]
