"""Reading a video one frame at a time, as a player shows it, and writing one that a browser plays."""

import collections
import contextlib
import functools
import itertools
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from dscnn_tf import cores
from dscnn_tf.artifacts import partial_path
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Image
from dscnn_tf.media import depth
from dscnn_tf.media.clock import Clock
from dscnn_tf.media.display import Display, deep_samples, is_deep

# FFmpeg's demuxers for files that hold their own frames. It tells a format by content, so a playlist or a
# concat list under a video's name could otherwise open other files, or reach the network.
_FORMATS = (
    "mov,matroska,avi,mpeg,mpegts,asf,flv,live_flv,ogg,mxf,dv,nut,ivf,rm,wtv,dhav,yuv4mpegpipe,gif,apng,"
    "h264,hevc,obu,av1,m4v,mpegvideo,h263,vc1,mjpeg,mpjpeg,jpeg_pipe"
)
_USUAL_RATE = Fraction(25)  # Frames a second, for a video that states none.
_AHEAD = 2  # Frames that are made ready while the caller works on an earlier one.
_TICK = Fraction(1, 90_000)  # The unit of time in a written video.


class DamagedVideo(InputError):
    """Raised after the last frame that can be read."""


@dataclass(frozen=True)
class Frame:
    index: int
    time: float  # Seconds since the first frame; it always increases.
    image: Image
    duration: float  # The seconds that the file states for it. Only the last frame's is not implied by times.


class Video:
    """An open video file, whose frames can be read once."""

    def __init__(self, path: Path, container: av.container.InputContainer, reader: Executor) -> None:
        self._reader = reader  # One thread, so that its tasks run in order.
        self._path, self._container, self._stream = path, container, _main_track(path, container)
        self._codec = self._stream.codec_context
        require(self._codec, f"{path}: its video codec is unknown. Convert it to H.264.")
        self._codec.thread_type, self._codec.thread_count = "AUTO", cores.WORKERS
        self.rate = _fraction(self._stream.guessed_rate, _USUAL_RATE)
        self._seconds = (container.duration or 0) / av.time_base
        raw = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
        self.rate_is_assumed = raw and not self._codec.framerate  # Then so are its times.
        if container.format.name == "avi":  # FFmpeg scales its duration down to the bytes that are there.
            self._seconds = float(self._stream.frames * (self._stream.time_base or 0))
        elif raw:
            self._seconds = 0  # A raw stream states none, and FFmpeg may guess one.
        self.count = self._stream.frames or round(self._seconds * self.rate) or None  # By the header.
        has_pts = container.format.name not in ("avi", "asf")
        self._clock = Clock(_fraction(self._stream.time_base, 1 / self.rate), self.rate, has_pts)

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Each frame from number `start` on. After a broken video's last, a `DamagedVideo`."""
        frames = self._frames(start)
        frame = next(frames, None)  # Reaching the first can take long, and Ctrl-C stops only this thread.
        read = functools.partial(cores.submit, self._reader, lambda left: next(left, None), frames)
        coming = collections.deque(read() for _ in range(_AHEAD - 1))
        while frame is not None:
            coming.append(read())
            yield frame
            frame = coming.popleft().result()

    def _frames(self, start: int) -> Iterator[Frame]:
        count, time = 0, 0.0
        try:
            for picture in self._pictures():
                if not count:
                    display = Display(
                        picture, _fraction(self._stream.sample_aspect_ratio, Fraction(1)), self._white()
                    )
                time, duration = self._clock(picture)
                if count >= start:
                    yield Frame(count, time, display(picture), duration)
                count += 1
        except (av.FFmpegError, EOFError) as error:
            where = f"after frame {count - 1}, at {time:.1f} s" if count else "before its first frame"
            total = f" of {self._seconds:.1f} s" if count and self._seconds > time else ""
            raise DamagedVideo(f"{self._path}: damaged or cut short; stopped {where}{total}.") from error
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
            if packet.stream is self._stream:
                self._clock.note(packet)
                try:
                    pictures = self._codec.decode(packet)
                except av.InvalidDataError:
                    if started:
                        raise
                    continue  # A recording may begin between key frames.
                started |= bool(pictures)
                yield from pictures
        if torn or reached < self._seconds - max(0.25, 1.5 / self.rate):
            raise EOFError

    def _white(self) -> int:
        """One white level for a 16-bit video, from all its frames, so that a dark one stays dark."""
        if not is_deep(self._codec.format):
            return depth.FULL

        def samples(again: Video) -> Iterator[np.ndarray]:
            with contextlib.suppress(av.FFmpegError, EOFError):  # Damage is reported when it is reached.
                yield from (found for found in map(deep_samples, again._pictures()) if found is not None)

        with open_video(self._path) as again:
            return depth.white_level(samples(again))


@contextlib.contextmanager
def open_video(path: Path) -> Iterator[Video]:
    """Opens a video file, and never another file that it names."""
    with _open(path) as container, ThreadPoolExecutor(1) as reader:  # The reader ends before the file closes.
        yield Video(path, container, reader)


def _fraction(stated: av.AVRational | None, otherwise: Fraction) -> Fraction:
    return Fraction(stated.numerator, stated.denominator) if stated else otherwise


def _open(path: Path) -> av.container.InputContainer:
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    try:
        return av.open(f"file:{path}", "r", container_options=options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except av.ArgumentError as error:
        raise InputError(
            f"{path}: not a readable video: a playlist, or another kind of file. Name the video itself."
        ) from error
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: not a readable video, or cut short before its index; stopped before its first frame."
        ) from error


def _main_track(path: Path, container: av.container.InputContainer) -> av.VideoStream:
    """The track that moves, and of several the default or else the largest.

    Cover art is a video track too. It is often listed first, and not always marked as what it is.
    """
    tracks = [track for track in container.streams.video if Disposition.attached_pic not in track.disposition]
    require(tracks, f"{path}: has no video track.")
    if len(tracks) == 1:
        return tracks[0]
    packets: collections.Counter[int] = collections.Counter()
    with _open(path) as again, contextlib.suppress(av.FFmpegError):
        first = itertools.islice(again.demux(again.streams.video), 50)
        packets.update(packet.stream_index for packet in first if packet.size)

    def rank(track: av.VideoStream) -> tuple[bool, bool, int]:
        codec = track.codec_context
        area = codec.width * codec.height if codec else 0
        return area > 0 and packets[track.index] > 1, Disposition.default in track.disposition, area

    return max(tracks, key=rank)


class VideoWriter:
    """Writes H.264 in MP4 to a hidden file, which `close` puts in place.

    As a context manager it closes if the block succeeds, and otherwise leaves nothing. A failure to write
    leaves nothing either, and is an `OSError` that names the file.
    """

    def __init__(self, path: Path, rate: Fraction) -> None:
        self._path, self._rate = path, rate
        self._partial = partial_path(path)
        self._container: av.container.OutputContainer | None = None
        self._converter = VideoReformatter()
        self._tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.discard()
        else:
            self.close()

    def write(self, image: Image, time: float, duration: float | None = None) -> None:
        """Adds a frame, shown from `time` seconds on. The last one's `duration` ends the video.

        An odd side gains a pixel, as 4:2:0 colour needs.
        """
        height, width, _ = image.shape
        if height % 2 or width % 2:
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        picture = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._tick = max(self._tick + 1, round(time / _TICK))
        self._ticks = max(round((duration or 1 / self._rate) / _TICK), 1)
        picture.pts, picture.time_base = self._tick, _TICK
        with self._writing():
            self._encode(self._container or self._start(image), picture)

    def close(self, path: Path | None = None) -> None:
        """Puts the file in place, or at another `path` in that folder. Without frames there is no file."""
        if self._container:
            with self._writing():
                self._encode(self._container, None)
                self._container.close()
                self._partial.replace(path or self._path)
            self._container = None

    def discard(self) -> None:
        """Removes what was written, unless `close` has put it in place."""
        container, self._container = self._container, None
        if container:
            with contextlib.suppress(av.FFmpegError):
                container.close()
            with contextlib.suppress(OSError):
                self._partial.unlink()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.discard()
            raise OSError(error.errno, error.strerror, str(self._path)) from error

    def _start(self, image: Image) -> av.container.OutputContainer:
        self._container = av.open(f"file:{self._partial}", "w", "mp4", options={"movflags": "+faststart"})
        self._stream = self._container.add_stream("libx264", self._rate, {"preset": "veryfast", "crf": "21"})
        codec = self._stream.codec_context
        codec.height, codec.width, _ = image.shape
        codec.pix_fmt, codec.time_base, codec.max_b_frames = "yuv420p", _TICK, 0
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        return self._container

    def _encode(self, container: av.container.OutputContainer, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._ticks  # MP4 keeps only the last one's, and takes the rest from the times.
            container.mux(packet)
