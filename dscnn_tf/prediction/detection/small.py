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
_OVERSAMPLING = 3  # Less would do for the detector, but then few people would be large enough to crop.


class SmallDetector(Detector):
    """`network` takes images (1, H, W, 3) to their cells (1, A, 5)."""

    def __init__(self, spec: DetectorSpec, network: Callable[[Array], Array]) -> None:
        self.spec, self._network = spec, network
        self.min_score, self.least_score = spec.min_score, spec.least_score
        self.min_pose_score, self.needs_one_core = spec.min_pose_score, spec.format == "litert"
        self.least_area, self.enough_side = spec.least_area, _OVERSAMPLING * spec.side

    @classmethod
    def load(cls, folder: Path) -> SmallDetector:
        spec = DetectorSpec.read(folder)
        detector = cls(spec, load_detector_runtime(folder, spec))
        detector.folder = folder
        return detector

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        return self.confident(image, self.least_score)

    def confident(self, image: Image, least: float, quick: bool = False) -> tuple[Array, Array]:
        looks: list[tuple[Image, Array, Array]] = []
        for side in self.spec.sides:  # Each from the last, since the image itself may be large.
            size = cells.input_size(whole_image(image)[2:], side)
            source = looks[-1][0] if looks else image
            scaled = crop(source, whole_image(source), (int(size[0]), int(size[1])))
            looks.append(
                (scaled, *cells.decoded(self._network(scaled[None])[0], size, side < self.spec.side))
            )
        boxes, confidences = (np.concatenate([look[n] for look in looks]) for n in (1, 2))
        likely = np.flatnonzero(confidences >= self.least_score)
        count = np.clip((confidences >= _WEAK).sum(), _FEWEST_CANDIDATES, cells.MOST_CANDIDATES)
        likely = likely[np.argsort(-confidences[likely], kind="stable")[:count]]
        boxes, confidences = boxes[likely] * np.tile(whole_image(image)[2:], 2), confidences[likely]
        sure = np.count_nonzero(confidences >= least)  # The others only vote.
        kept = distinct(boxes[:sure], confidences[:sure], cells.SAME_SUBJECT)
        return cells.voted(boxes[kept], boxes, confidences).astype(np.float32), confidences[kept]
