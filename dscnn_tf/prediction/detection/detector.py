"""The detector that a user's choice stands for."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.extras import require_extra
from dscnn_tf.geometry import Array, Image, sizes
from dscnn_tf.prediction.detection.base import Detector
from dscnn_tf.prediction.detection.small import SmallDetector
from dscnn_tf.prediction.estimator import Estimator
from dscnn_tf.prediction.inputs import as_rows, checked_detections
from dscnn_tf.spec import MODEL, find_model, has_detector

DetectorLike = Callable[[Image], Any] | str | os.PathLike[str] | None

_DETR = "facebook/detr-resnet-50"


class NoDetector(InputError):
    """The detector cannot be loaded: no image is at fault, and none would fare better."""


class OwnDetector(Detector):
    """A user's callable, which returns boxes, or boxes and confidences. All that it returns counts."""

    def __init__(self, find: Callable[[Image], Any]) -> None:
        self._find = find

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        found, name = self._find(image), "the detector's result"
        if isinstance(found, tuple | list) and len(found) == 2 and not _is_box(found[0]):
            boxes, confidences = as_rows(found[0], name), np.asarray(found[1], np.float64).ravel()
            require(len(boxes) == len(confidences), f"{name}: must have one confidence for each box.")
            found = np.column_stack([boxes, confidences])
        rows = as_rows(found, name, (4, 5))
        flat = (sizes(rows[:, :4]) == 0).any(axis=-1)  # What is left of a box that was clipped to the image.
        return checked_detections(rows[~flat], name)


class LazyDetr(Detector):
    """DETR from a hub repository or a folder, loaded when first called."""

    min_score = 0.9
    least_score = 0.5
    interval = 0.6

    def __init__(self, source: str = _DETR) -> None:
        require_extra(
            "train", "--detector=detr" if source == _DETR else f"--detector={source}, taken for DETR,"
        )
        self._source = source
        self._detect: Callable[[Image, bool], tuple[Array, Array]] | None = None
        self._lock = threading.Lock()

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        with self._lock:  # One run fills the processor, so more at once would only take more memory.
            if self._detect is None:
                self._detect = self._load()
            return self._detect(image, quick)

    def _load(self) -> Callable[[Image, bool], tuple[Array, Array]]:
        from dscnn_tf.backend import start_tensorflow
        from dscnn_tf.hub import fetch_weights

        try:
            path = fetch_weights(self._source)
            start_tensorflow()
            from dscnn_tf.prediction.detection.detr import Detr

            return Detr(path, self.least_score)
        except InputError as error:
            raise NoDetector(
                f"{error} DETR needs it: name a copy with --detector=DIR, or use --detector=auto."
            ) from error


class Missing(Detector):
    """Stands for the detector that a model needs and lacks, so that given boxes still work."""

    def __init__(self, folder: os.PathLike[str]) -> None:
        self._folder = folder

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        raise NoDetector(
            f"{self._folder}: learnt from frames with several subjects, but has no detector to find them. "
            "Run `dscnn train --task=detector` on its records, and export it again with --detector_run."
        )


def as_detector(choice: DetectorLike, model: Estimator) -> Detector | None:
    """A model's detector, for "auto", "detr", "none" (or None), a folder, a hub repository or a callable."""
    if choice is None or isinstance(choice, Detector):
        return choice
    if callable(choice):
        return OwnDetector(choice)
    require(
        isinstance(choice, str | os.PathLike) and choice != "",
        f"--detector={choice}: must be auto, detr, none or a folder; in Python, also a callable.",
    )
    name, people = choice.lower() if isinstance(choice, str) else None, model.spec.framing == "person"
    if name == "none":
        return None
    folder = model.folder if name == "auto" else find_model(choice)
    if has_detector(folder):
        return SmallDetector.load(folder)
    require(
        name == "auto" or not (folder / MODEL.file).is_file(),
        f"--detector={choice}: is a pose model without a detector. Export it again with --detector_run.",
    )
    if people and name == "auto":
        return SmallDetector.load(find_model(None))
    if people:
        return LazyDetr(_DETR if name == "detr" else os.fspath(choice))
    require(
        name == "auto",
        f"--detector={choice}: is no exported detector, and DETR finds only people, unlike {model.folder}.",
    )
    return None if model.spec.whole_frames else Missing(model.folder)


def _is_box(value: Any) -> bool:
    return bool(np.ndim(value) == 1 and len(value))
