"""Leeds Sports Pose and its extension: `joints.mat` beside `images/`."""

from pathlib import Path

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import read_mat
from dscnn_tf.paths import Finder
from dscnn_tf.skeleton import LSP

_TRAINING_PHOTOS = 1000


def read(path: Path) -> Dataset:
    """Tells the two apart by shape: their third value means "occluded" in one, "labelled" in the other."""
    table = read_mat(path).get("joints", np.array(None))
    require(table.dtype.kind in "fiu", f"{path}: has no array of numbers named `joints`, as LSP's has.")
    table, photos = np.atleast_3d(table).astype(np.float64), Finder(path, [[path.parent]])
    if table.shape[:-1] == (3, 14):
        people = [
            Person(
                photos.photo(f"images/im{number:04}.jpg"),
                rows[:, :2],
                rows[:, 2] > 0,
                "train" if number <= _TRAINING_PHOTOS else "test",
            )
            for number, rows in enumerate(table.transpose(2, 1, 0), 1)
        ]
        return Dataset(path.parent, "lsp", LSP, "person", people, categories=("person",))
    if table.shape[:-1] == (14, 3):
        people = [
            Person(
                photos.photo(f"images/im{number:05}.jpg"),
                np.where(rows[:, 2:] > 0, rows[:, :2], np.nan),
                np.zeros(len(LSP), bool),
            )
            for number, rows in enumerate(table.transpose(2, 0, 1), 1)
        ]
        return Dataset(path.parent, "lspet", LSP, "person", people, categories=("person",))
    raise InputError(
        f"{path}: `joints` has shape {table.shape}, not 3 x 14 x N (LSP) or 14 x 3 x N (extended)."
    )
