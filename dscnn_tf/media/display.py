"""From a video's decoded frames to the pixels that a player shows."""

import tempfile
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from dscnn_tf.errors import writing
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media import colour, depth

_DEEP = ("gray16", "rgb48", "bgr48", "gbrp16", "rgba64", "bgra64", "gbrap16")
_Step = tuple[str, ...]  # An FFmpeg filter's name, and its options if it has any.


class Display:
    """Gives a video's frames in sRGB, upright, with square pixels, and all at the size of the first.

    `white` is the sample that stands for white, if the video has grey or RGB samples of 16 bits.
    """

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction, white: int) -> None:
        self._size = round(first.width * pixel_aspect), first.height
        self._turns, self._white = _turns(first), white
        self._converter = VideoReformatter()
        self._filters: dict[tuple[int, int], _Filters] = {}  # By colour, which can change at a join.

    def __call__(self, picture: av.VideoFrame) -> Image:
        codes = picture.color_primaries, picture.color_trc
        if codes not in self._filters:
            self._filters[codes] = _Filters(self._size, colour.srgb_lut(*codes), self._turns)
        filters, shown = self._filters[codes], picture
        if self._white < depth.FULL and (samples := deep_samples(picture)) is not None:
            levels = depth.eight_bits(samples, self._white)
            shown = av.VideoFrame.from_ndarray(levels, "gray" if levels.ndim == 2 else "rgb24")
        shown = filters(self._converter.reformat(shown, *self._size, filters.layout, threads=1))
        # An RGB codec's frame may come through untouched, and its decoder builds the next one on it.
        return np.array(shown.to_ndarray(), order="C", copy=picture.format.name == "rgb24" or None)


def is_deep(layout: av.VideoFormat | None) -> bool:
    """Whether a pixel format is 16-bit grey or RGB, in which cameras also store fewer bits."""
    return layout is not None and layout.name.startswith(_DEEP)


def deep_samples(picture: av.VideoFrame) -> Array | None:
    """The samples of a frame whose format `is_deep`, (height, width) or (height, width, 3)."""
    if not is_deep(picture.format):
        return None
    return picture.to_ndarray(format="gray16le" if picture.format.name.startswith("gray") else "rgb48le")


class _Filters:
    """FFmpeg's filters that apply a 3D LUT, if there is one, and then turns, to frames of one `layout`."""

    def __init__(self, size: tuple[int, int], lut: Array | None, turns: list[_Step]) -> None:
        self.layout = "rgb24" if lut is None else "gbrp16le"  # The LUT filter is quickest on deep planes.
        self._graph = None
        if lut is not None or turns:
            self._graph = graph = av.filter.Graph()
            source = graph.add_buffer(None, *size, self.layout, time_base=Fraction(1))
            mapping = [] if lut is None else [_lut_filter(graph, lut), graph.add("format", "rgb24")]
            graph.link_nodes(source, *mapping, *(graph.add(*turn) for turn in turns), graph.add("buffersink"))
            graph.configure()

    def __call__(self, picture: av.VideoFrame) -> av.VideoFrame:
        if self._graph is None:
            return picture
        self._graph.vpush(picture)
        return self._graph.vpull()


def _lut_filter(graph: av.filter.Graph, lut: Array) -> av.filter.context.FilterContext:
    """FFmpeg reads a 3D LUT only from a file, and does so as the filter is made."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "srgb.cube")
        rows = "%.4f %.4f %.4f\n" * len(lut) % tuple(lut.ravel().tolist())
        with writing(file):
            file.write_text(f"LUT_3D_SIZE {colour.LUT_SIDE}\n{rows}")
        return graph.add("lut3d", file=str(file))


def _turns(picture: av.VideoFrame) -> list[_Step]:
    """The filters for a frame's display matrix, which maps a stored (x, y), as a row, to the screen."""
    data = picture.side_data.get("DISPLAYMATRIX")
    matrix = np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        across, down = matrix[::-1].diagonal() < 0
        return [("transpose", [["cclock_flip", "cclock"], ["clock", "clock_flip"]][int(across)][int(down)])]
    return [(flip,) for flip, sign in zip(("hflip", "vflip"), matrix.diagonal(), strict=True) if sign < 0]
