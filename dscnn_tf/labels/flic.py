"""Frames Labeled in Cinema: `examples.mat` beside `images/`."""

from collections import Counter
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array, centres, sizes, squares
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import read_mat
from dscnn_tf.paths import Finder
from dscnn_tf.skeleton import skeleton_from_names

_COLUMNS = {
    **{"left_shoulder": 0, "left_elbow": 1, "left_wrist": 2},
    **{"right_shoulder": 3, "right_elbow": 4, "right_wrist": 5},
    **{"left_hip": 6, "right_hip": 9, "left_eye": 12, "right_eye": 13, "nose": 16},
}
_FIELDS = {"coords": 58, "torsobox": 4, "filepath": 1, "istrain": 1, "istest": 1}  # And their sizes.
# A person's crop, in heights of the torso box: its side, and how far above the box its centre lies.
_CROP_SIDE, _CROP_RISE = 2.4, 0.1

FLIC = skeleton_from_names(tuple(_COLUMNS))


def read(path: Path) -> Dataset:
    examples = read_mat(path).get("examples", np.array(None))
    require(
        set(_FIELDS) <= set(examples.dtype.names or ()),
        f"{path}: has no struct `examples` with {', '.join(_FIELDS)}, as FLIC's has.",
    )
    photos = Finder(path, [[path.parent / "images"], [path.parent]])
    people, skipped = [], Counter[str]()
    for number, example in enumerate(examples.ravel(), 1):
        require(
            all(example[name].size == size for name, size in _FIELDS.items()) and len(example["coords"]) == 2,
            f"{path}: example {number} has `coords` of shape {example['coords'].shape} and `torsobox` of "
            f"{example['torsobox'].shape}. FLIC's are 2 x 29 and 1 x 4, with one file and one split.",
        )
        if not (example["istrain"].item() or example["istest"].item()):
            skipped["in neither split"] += 1
            continue
        people.append(
            Person(
                photos.photo(example["filepath"].item()),
                example["coords"].T[list(_COLUMNS.values())].astype(np.float64),
                np.zeros(len(FLIC), bool),
                "test" if example["istest"].item() else "train",
                patch=_crop(example["torsobox"].ravel().astype(np.float64)),
            )
        )
    return Dataset(path.parent, "flic", FLIC, "person", people, skipped, categories=("person",))


def _crop(torso: Array) -> Array:
    height = sizes(torso)[1]
    return squares(centres(torso) - (0, _CROP_RISE * height), _CROP_SIDE * height)
