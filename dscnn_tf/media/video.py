"""Reading a video one frame at a time, as a player shows it, and writing one that a browser plays."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from dscnn_tf.artifacts import replacing
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, Image

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
    | {".wmv", ".flv", ".3gp", ".ogv"}
)

_USUAL_RATE = Fraction(25)  # Frames a second, for a video that states none.
_TICK = Fraction(1, 90_000)  # The unit of time in a written video.
# PyAV 18 fails on tags that are not UTF-8 unless told otherwise. PyAV 19 accepts them and has no such option.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True)
class Frame:
    index: int
    time: float  # Seconds since the first frame; it always increases.
    image: Image


class Video:
    """An open video file."""

    def __init__(self, path: Path, container: av.container.InputContainer) -> None:
        require(container.streams.video, f"{path}: has no video track.")
        self._path, self._container, self._stream = path, container, container.streams.video[0]
        require(self._stream.codec_context, f"{path}: its video codec is unknown. Convert it to H.264.")
        self.rate = Fraction(self._stream.guessed_rate or _USUAL_RATE)
        self._seconds = (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg scales its duration down to the bytes that are there.
            self._seconds = float(self._stream.frames * (self._stream.time_base or 0))
        self.count = self._stream.frames or round(self._seconds * self.rate) or None  # By the header.

    def __iter__(self) -> Iterator[Frame]:
        """Each frame, upright and at the first one's size. After a broken video's last, an `InputError`."""
        converter = VideoReformatter()
        count, time, start, previous = 0, 0.0, 0.0, np.inf
        try:
            for picture in self._pictures():
                if not count:
                    width = round(picture.width * (self._stream.sample_aspect_ratio or 1))
                    height, matrix = picture.height, _display_matrix(picture)
                else:
                    time += float(1 / self.rate)
                if picture.time is not None:
                    if picture.time <= previous:  # The first frame, or a join at which the clock restarts.
                        start = picture.time - time
                    time, previous = picture.time - start, picture.time
                rgb = converter.reformat(picture, width, height, "rgb24", threads=1).to_ndarray()
                yield Frame(count, time, _upright(rgb, matrix))
                count += 1
        except (av.FFmpegError, EOFError) as error:
            where = f"after frame {count - 1}, at {time:.1f} s" if count else "before its first frame"
            total = f" of {self._seconds:.1f} s" if count and self._seconds > time else ""
            raise InputError(f"{self._path}: damaged or cut short; stopped {where}{total}.") from error
        require(count, f"{self._path}: has no frame that can be read.")

    def _pictures(self) -> Iterator[av.VideoFrame]:
        """Raises `EOFError` where FFmpeg takes a file's early end for its proper one."""
        reached, torn, started = 0.0, False, False
        for packet in self._container.demux():  # Every track, since sound may outlast the picture.
            stamp = packet.pts if packet.pts is not None else packet.dts
            if stamp is not None:
                reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.size:
                torn = packet.is_corrupt
            elif stamp is not None:
                continue  # Theora's "same picture again", which a decoder would take for the end.
            if packet.stream.index == self._stream.index:
                try:
                    pictures = self._stream.decode(packet)
                except av.InvalidDataError:
                    if started:
                        raise
                    continue  # A recording may begin between key frames.
                started |= bool(pictures)
                yield from pictures
        if torn or reached < self._seconds - max(0.25, 1.5 / self.rate):
            raise EOFError


@contextlib.contextmanager
def open_video(path: Path) -> Iterator[Video]:
    try:  # Files only: a playlist under a video's name could otherwise reach the network.
        container = av.open(f"file:{path}", container_options={"protocol_whitelist": "file"}, **_ANY_METADATA)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: not a readable video, or cut short before its index; stopped before its first frame."
        ) from error
    with container:
        yield Video(path, container)


class VideoWriter:
    """Writes H.264 in MP4. The file appears when it is closed, with however many frames it was given."""

    def __init__(self, path: Path, rate: Fraction) -> None:
        self._path, self._rate = path, rate
        self._open = contextlib.ExitStack()
        self._converter = VideoReformatter()
        self._tick = -1

    def write(self, image: Image, time: float) -> None:
        """Adds a frame, shown from `time` seconds on. An odd side gains a pixel, as 4:2:0 colour needs."""
        height, width, _ = image.shape
        if height % 2 or width % 2:
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        if self._tick < 0:
            self._start(image)
        picture = self._converter.reformat(
            av.VideoFrame.from_ndarray(image, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._tick = max(self._tick + 1, round(time / _TICK))
        picture.pts, picture.time_base = self._tick, _TICK
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._open:
            if self._tick >= 0:
                self._container.mux(self._stream.encode())

    def _start(self, image: Image) -> None:
        partial = self._open.enter_context(replacing(self._path))
        self._container = av.open(f"file:{partial}", "w", "mp4", options={"movflags": "+faststart"})
        self._open.callback(self._container.close)
        self._stream = self._container.add_stream("libx264", self._rate, {"preset": "veryfast", "crf": "21"})
        codec = self._stream.codec_context
        codec.height, codec.width, _ = image.shape
        codec.pix_fmt, codec.time_base, codec.max_b_frames = "yuv420p", _TICK, 0
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709


def _display_matrix(picture: av.VideoFrame) -> Array:
    """How a player maps a stored (x, y), as a row vector, to the screen: (2, 2)."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]


def _upright(image: Array, matrix: Array) -> Image:
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        image, matrix = image.swapaxes(0, 1), matrix[::-1]
    across, down = np.where(matrix.diagonal() < 0, -1, 1)
    return np.ascontiguousarray(image[::down, ::across])
