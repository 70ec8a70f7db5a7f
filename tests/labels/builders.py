"""Small label files, as their tools write them."""

import json

import PIL.Image
import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.labels.load import LabelOptions, load_labels

NAMES = ("snout", "left_ear", "right_ear")
POINTS = [10, 20, 2, 30, 40, 2, 50.5, 6, 2]
JOINTS = [[10, 20], [30, 40], [50.5, 6]]
TABLE = """scorer,me,me,me,me,me,me
bodyparts,snout,snout,left_ear,left_ear,right_ear,right_ear
coords,x,y,x,y,x,y
labeled-data/clip/a.png,10,20,30,40,50.5,6
"""


def load(path, **options):
    (dataset,) = load_labels([path], LabelOptions(**{"validation": 0, **options}))
    return dataset


def refusal(path, **options):
    """The one line with which loading fails."""
    with pytest.raises(InputError) as caught:
        load(path, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def photo(path, size=(100, 50), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.new("RGB", size, "grey").save(path, exif=exif)
    return path


def annotation(**changes):
    return {"id": 1, "image_id": 1, "category_id": 1, "keypoints": POINTS, "bbox": [5, 5, 50, 40], **changes}


def coco(path, annotations=None, names=NAMES, **changes):
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": [{"id": 1, "name": "mouse", "keypoints": names}],
        "annotations": [annotation()] if annotations is None else annotations,
    }
    return write(path, json.dumps(content | changes))


def frames(path, names):
    """COCO labels with one subject in each of the named photos."""
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    return coco(path, [annotation(id=n, image_id=n) for n in range(len(names))], images=images)


def yolo(folder, rows, config="kpt_shape: [3, 3]\nnames: [mouse]", **photo_options):
    photo(folder / "images/train/a.jpg", **photo_options)
    write(folder / "labels/train/a.txt", rows)
    write(folder / "data.yaml", f"train: images/train\n{config}\n")
    return folder


def deeplabcut(folder, table=TABLE, config="bodyparts: [snout, left_ear, right_ear]"):
    photo(folder / "labeled-data/clip/a.png")
    write(folder / "labeled-data/clip/CollectedData_me.csv", table)
    write(folder / "config.yaml", f"scorer: me\n{config}\n")
    return folder
