"""Leeds Sports Pose and its extension: `joints.mat` beside `images/`."""

from pathlib import Path

import numpy as np
import scipy.io

from dscnn_tf.errors import InputError
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.skeleton import LSP

_TRAINING_PHOTOS = 1000


def read(folder: Path) -> Dataset:
    """Tells the two apart by shape: their third value means "occluded" in one, "labelled" in the other."""
    path = folder / "joints.mat"
    table = scipy.io.loadmat(path)["joints"]
    if table.shape[:2] == (3, 14):
        people = [
            Person(
                folder / "images" / f"im{number:04}.jpg",
                rows[:, :2],
                rows[:, 2] > 0,
                "train" if number <= _TRAINING_PHOTOS else "test",
            )
            for number, rows in enumerate(table.transpose(2, 1, 0), 1)
        ]
        return Dataset(folder, "lsp", LSP, "person", people)
    if table.shape[:2] == (14, 3):
        people = [
            Person(
                folder / "images" / f"im{number:05}.jpg",
                np.where(rows[:, 2:] > 0, rows[:, :2], np.nan),
                np.zeros(len(LSP), bool),
            )
            for number, rows in enumerate(table.transpose(2, 0, 1), 1)
        ]
        return Dataset(folder, "lspet", LSP, "person", people)
    raise InputError(
        f"{path}: `joints` has shape {table.shape}, not 3 x 14 x N (LSP) or 14 x 3 x N (extended)."
    )
