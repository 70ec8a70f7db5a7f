import numpy as np
import pytest

from dscnn_tf.labels import lsp
from dscnn_tf.prediction.detection.detector import LazyDetr
from tests.manual import props


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    """An empty folder, a small LSP, and in DETR's place a detector that knows the photo."""

    def detect(_, image, *__):
        return np.float32([props.box_in(image)]), np.ones(1)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(LazyDetr, "__call__", detect)
    monkeypatch.setattr(lsp, "_TRAINING_PHOTOS", props.LSP_TRAINING_PHOTOS)
