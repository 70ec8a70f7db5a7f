"""What a person detector is, and the default one."""

import threading
from typing import Protocol

from dscnn_tf.backend import start_tensorflow
from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array, Image
from dscnn_tf.hub import fetch_weights

DEFAULT = "facebook/detr-resnet-50"
LEAST_SCORE = 0.5  # A detector reports nobody below this confidence.
MIN_SCORE = 0.9  # The confidence at which a detection counts as a person, unless the user sets another.


class NoDetector(InputError):
    """The detector cannot be loaded: no image is at fault, and none would fare better."""


class Detector(Protocol):
    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        """A tight box around each person, (N, 4), and its confidence, (N,), the surest first.

        `quick`, for video, gives up the smallest people for speed.
        """


class LazyDetr:
    """DETR from a hub repository or a folder, loaded when first called."""

    def __init__(self, source: str = DEFAULT) -> None:
        self._source = source
        self._detector: Detector | None = None
        self._lock = threading.Lock()

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        with self._lock:  # One run fills the processor, so more at once would only take more memory.
            if self._detector is None:
                self._detector = self._load()
            return self._detector(image, quick)

    def _load(self) -> Detector:
        try:
            path = fetch_weights(self._source)
            start_tensorflow()
            from dscnn_tf.prediction.detection.detr import Detr

            return Detr(path)
        except InputError as error:
            raise NoDetector(
                f"{error} The person detector needs it: name a copy with --detector=DIR, "
                "or pass --detector=none to take each whole image as one person."
            ) from error
