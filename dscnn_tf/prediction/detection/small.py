"""A detector that `dscnn train --task=detector` made, whatever the runtime: scale, run, NMS."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from dscnn_tf import cells
from dscnn_tf.geometry import Array, Image, distinct, whole_image
from dscnn_tf.media.crops import crop
from dscnn_tf.prediction.detection.base import Detector
from dscnn_tf.runtimes import load_detector_runtime
from dscnn_tf.spec import DetectorSpec

_WEAK, _FEWEST_CANDIDATES = 0.05, 200  # NMS takes weaker cells only up to that many in all, for speed.


class SmallDetector(Detector):
    """`network` takes images (1, H, W, 3) to their cells (1, A, 5)."""

    def __init__(self, spec: DetectorSpec, network: Callable[[Array], Array]) -> None:
        self.spec, self._network = spec, network
        self.min_score, self.least_score = spec.min_score, spec.least_score
        self.min_pose_score = spec.min_pose_score

    @classmethod
    def load(cls, folder: Path) -> "SmallDetector":
        spec = DetectorSpec.read(folder)
        detector = cls(spec, load_detector_runtime(folder, spec))
        detector.folder = folder
        return detector

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        scaled = scaled_for(self.spec, image)
        height, width = scaled.shape[:2]
        (outputs,) = self._network(scaled[None])
        confidences = cells.confidences(outputs)
        likely = np.flatnonzero(confidences >= self.least_score)
        count = np.clip((confidences >= _WEAK).sum(), _FEWEST_CANDIDATES, cells.MOST_CANDIDATES)
        likely = likely[np.argsort(-confidences[likely], kind="stable")[:count]]
        boxes = cells.cell_boxes(outputs[likely], cells.cell_table(width, height)[likely])
        boxes = np.clip(boxes / (width, height, width, height), 0, 1) * np.tile(whole_image(image)[2:], 2)
        kept = distinct(boxes, confidences[likely], cells.SAME_SUBJECT)
        return cells.voted(boxes[kept], boxes, confidences[likely]).astype(np.float32), confidences[likely][
            kept
        ]


def scaled_for(spec: DetectorSpec, image: Image) -> Image:
    """The image as the network takes it."""
    width, height = cells.input_size(whole_image(image)[2:], spec.side).astype(int).tolist()
    return crop(image, whole_image(image), (width, height))
