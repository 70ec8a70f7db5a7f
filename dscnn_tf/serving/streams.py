"""The videos and cameras that clients send frame by frame."""

import math
import secrets
import threading
from collections import OrderedDict

from fastapi import HTTPException

from dscnn_tf.errors import require
from dscnn_tf.geometry import Image
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings


class Stream:
    """One client's tracker. Call it on each frame in turn."""

    def __init__(self, predictor: Predictor, settings: TrackSettings) -> None:
        self._skeleton, self._tracker = predictor.skeleton, Tracker(predictor, settings)
        self._frames, self._time = 0, -math.inf
        self._size: str | None = None
        self._busy = threading.Lock()

    def __call__(self, source: str, image: Image, time: float) -> Result:
        if not self._busy.acquire(blocking=False):
            raise HTTPException(409, "This stream is working on a frame. Send the next after its answer.")
        try:
            size = f"{image.shape[1]} x {image.shape[0]}"
            require(time > self._time, f"time={time}: must be after the previous frame's, {self._time}.")
            require(
                self._size in (None, size),
                f"This frame is {size}, but the earlier ones were {self._size}. Start a new stream.",
            )
            result = Result(source, self._skeleton, self._tracker(image, time), self._frames, time)
            self._frames, self._time, self._size = self._frames + 1, time, size
            return result
        finally:
            self._busy.release()


class Streams:
    """The most recently used streams. Clients need not close theirs, and abandoned ones keep nobody out."""

    def __init__(self, predictor: Predictor, settings: TrackSettings, limit: int) -> None:
        self._predictor, self._settings, self._limit = predictor, settings, limit
        self._streams: OrderedDict[str, Stream] = OrderedDict()

    def open(self) -> str:
        """A new stream's name, which no other client can guess."""
        name = secrets.token_hex(16)
        self._streams[name] = Stream(self._predictor, self._settings)
        if len(self._streams) > self._limit:
            self._streams.popitem(last=False)
        return name

    def find(self, name: str) -> Stream:
        if name not in self._streams:
            raise HTTPException(404, "No such stream, or newer ones took its place. Start a new stream.")
        self._streams.move_to_end(name)
        return self._streams[name]
