"""Large and long inputs for the benchmarks, made from small ones."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import PIL.Image
from PIL import ImageOps

from dscnn_tf.geometry import Image, Size
from dscnn_tf.media.images import read_image, write_image
from dscnn_tf.media.video import VideoWriter

_GRAIN = 6  # The most levels of noise. Without it, an enlarged photo decodes far quicker than a camera's.
_RATE = 30
_PAN = 4  # Pixels a frame.


def write_large_photo(photo: Path, target: Path) -> None:
    """A 12-megapixel JPEG that shows all of a photo."""
    write_image(target, _enlarged(photo, (4032, 3024)))


def write_large_clip(photo: Path, frames: int, target: Path) -> None:
    """A 4K clip that pans across a photo."""
    scene = _enlarged(photo, (3840 + _PAN * frames, 2160))
    with VideoWriter(target, Fraction(_RATE)) as writer:
        for frame in range(frames):
            writer.write(scene[:, _PAN * frame : _PAN * frame + 3840], frame / _RATE)


def repeat(source: Path, times: int, target: Path) -> float:
    """Writes a video's picture track several times over, without decoding it. Returns its seconds."""
    with av.open(target, "w") as output, av.open(source) as video:
        stream = output.add_stream_from_template(video.streams.video[0])
        packets = [packet for packet in video.demux(video=0) if packet.size]
        shown, unit = np.array([packet.pts for packet in packets]), packets[0].time_base
        # Matroska stores no times of decoding, so these are the latest that keep their order.
        decoded = np.sort(shown) - (np.sort(shown) - shown).max()
        length = int(np.ptp(shown) + np.median(np.diff(decoded)))
        for offset in range(0, times * length, length):
            for packet, pts, dts in zip(packets, shown + offset, decoded + offset, strict=True):
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, unit, packet.is_keyframe
                copy.pts, copy.dts, copy.duration = int(pts), int(dts), packet.duration
                output.mux(copy)
        return float(times * length * unit)


def _enlarged(photo: Path, size: Size) -> Image:
    pixels = np.asarray(ImageOps.pad(PIL.Image.fromarray(read_image(photo)), size, color="grey"))
    grain = np.random.default_rng(0).integers(-_GRAIN, _GRAIN + 1, (*pixels.shape[:2], 1), np.int16)
    return np.clip(pixels + grain, 0, 255).astype(np.uint8)
