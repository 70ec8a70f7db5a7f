"""Exported pose models, whatever their format."""

from pathlib import Path
from typing import Protocol

from dscnn_tf.backend import start_tensorflow
from dscnn_tf.export.info import ModelInfo, find_model
from dscnn_tf.geometry import Array, Image


class PoseModel(Protocol):
    """Several threads may call one."""

    info: ModelInfo

    def __call__(self, image: Image, boxes: Array) -> tuple[Array, Array]:
        """The joints (N, L, 2) and scores (N, L) in body patches (N, 4), of which there is at least one."""


def load_model(name: str | Path | None = None) -> PoseModel:
    """The shipped model, "int8", or an exported folder. Only a SavedModel starts TensorFlow."""
    folder = find_model(name)
    info = ModelInfo.read(folder)
    if info.format == "litert":
        from dscnn_tf.prediction.litert import LiteModel

        return LiteModel(folder, info)
    start_tensorflow()
    from dscnn_tf.prediction.savedmodel import SavedModel

    return SavedModel(folder, info)
