"""Small videos, built with FFmpeg's own encoders."""

import av
import numpy as np

from dscnn_tf.media.video import open_video

CODECS = {"mp4": "libx264", "mkv": "libx264", "webm": "libvpx", "avi": "mpeg4", "ts": "libx264"}
CODECS |= {"h264": "libx264", "264": "libx264", "h265": "libx265", "hevc": "libx265"}


def picture(index, height=48, width=64):
    """Red in the top left corner, over noise; the bottom rows' level tells the index."""
    image = np.random.default_rng(index).integers(90, 150, (height, width, 3), np.uint8)
    image[:16, :16], image[-16:] = (255, 0, 0), 5 * index
    return image


def indices(frames):
    return [round(frame.image[-8:].mean() / 5) for frame in frames]


def add_track(container, codec, rate=10, options=None, size=(64, 48)):
    quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
    stream = container.add_stream(codec, rate, quiet | (options or {}))
    context = stream.codec_context
    context.width, context.height = size
    context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    return stream


def record(path, count=40, prepare=lambda stream: None, codec=None, options=None, ticks=None, rate=10):
    """A video of `picture`s, evenly spaced or at `ticks` of 1 / `rate` seconds."""
    suffix = path.suffix[1:].lower()
    with av.open(path, "w", options={"movflags": "+faststart"} if suffix == "mp4" else {}) as container:
        stream = add_track(container, codec or CODECS[suffix], rate, options)
        stream.codec_context.bit_rate = 20_000 * rate
        prepare(stream)
        for index, tick in enumerate(ticks or range(count)):
            frame = av.VideoFrame.from_ndarray(picture(index), "rgb24")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def film(path, arrays, codec, layout, prepare=lambda stream: None):
    """A video whose frames hold these very samples, in the pixel format `layout`."""
    frames = [av.VideoFrame.from_ndarray(array, layout) for array in arrays]
    with av.open(path, "w") as container:
        stream = add_track(container, codec, size=(frames[0].width, frames[0].height))
        stream.codec_context.pix_fmt = layout
        prepare(stream)
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    return path


def remux(source, target, change=lambda packet: None):
    """A video's packets in another container, as `ffmpeg -c copy` writes them."""
    with av.open(source) as reader, av.open(target, "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        if target.suffix == ".avi":
            stream.time_base = 1 / (2 * reader.streams.video[0].guessed_rate)
        for packet in reader.demux():
            if packet.size:
                change(packet)
                packet.stream = stream
                writer.mux(packet)
    return target


def read(path, frames=None):
    frames = [] if frames is None else frames
    with open_video(path) as video:
        for frame in video:
            frames.append(frame)
    return frames
