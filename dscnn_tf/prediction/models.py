"""The estimator as arrays."""

from pathlib import Path

import numpy as np

from dscnn_tf.geometry import Array, Image
from dscnn_tf.prediction.estimator import Estimator


class PoseModel:
    def __init__(self, name: str | Path | None = None) -> None:
        self.estimator = Estimator.load(name)
        self.info = self.estimator.spec

    def __call__(self, image: Image, boxes: Array) -> tuple[Array, Array]:
        found = self.estimator(image, boxes)
        return np.stack([one.joints for one in found]), np.stack([one.scores for one in found])


load_model = PoseModel
