"""When a player shows each frame of a video."""

import math
from fractions import Fraction

import av
from av.video.frame import PictureType

_JITTER = Fraction(1, 4)  # A timestamp that goes back by more seconds than this has started again.
_LEAST_STEP = Fraction(1, 1000)


class Clock:
    """Turns a track's timestamps into seconds since its first frame, which always increase.

    AVI stores no presentation timestamps (PTS), and FFmpeg makes them up in decoding order, which B-frames
    do not follow. A copy into another container keeps those. Their frames are due when the decoder gives
    them out, which is at their decoding timestamps (DTS).
    """

    def __init__(self, time_base: Fraction, rate: Fraction, has_pts: bool) -> None:
        self._time_base, self._period, self._has_pts = time_base, 1 / rate, has_pts
        self._last_pts: float = -math.inf
        self._reordered = False
        self._origin: Fraction | None = None  # The timestamp, in seconds, that stands for time 0.
        self._time, self._duration = -self._period, self._period

    def note(self, packet: av.Packet) -> None:
        """To be called with each of the track's packets before it is decoded."""
        if packet.pts is not None:
            self._reordered |= packet.pts < self._last_pts
            self._last_pts = packet.pts

    def __call__(self, picture: av.VideoFrame) -> tuple[float, float]:
        """The time and the stated duration of the next decoded frame, in seconds."""
        is_b_frame = picture.pict_type == PictureType.B
        if self._has_pts and is_b_frame and not self._reordered and picture.dts not in (None, picture.pts):
            self._has_pts, self._origin = False, None
        stamp = picture.pts if self._has_pts else picture.dts
        time = self._time + self._duration
        if stamp is not None:
            seconds = stamp * self._time_base
            if self._origin is None or seconds - self._origin < self._time - _JITTER:
                self._origin = seconds - time
            time = seconds - self._origin
        self._time = time if time > self._time else self._time + _LEAST_STEP
        stated = picture.duration * self._time_base if self._has_pts else Fraction()
        self._duration = stated if stated > 0 else self._period
        return float(self._time), float(self._duration)
