import json

import numpy as np
import PIL.Image
import pytest

from dscnn_tf import Predictor, geometry
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.skeleton import COCO
from pipelines.fill_joints import fill
from tests.photos import ASTRONAUT

OPTIONS = LabelOptions(validation=0)


def filled(folder, anew):
    """Four photos: of a labelled person, of one with only a box and a crowd on it, a tiny box, and nobody."""
    for number in range(4):
        PIL.Image.fromarray(ASTRONAUT.image).save(folder / f"{'abcd'[number]}.jpg")
    box = [*map(float, ASTRONAUT.box[:2]), *map(float, geometry.sizes(np.array(ASTRONAUT.box)))]
    points = [11, 22, 2, 33, 44, 2] + [0] * 45
    annotations = [
        {"image_id": 0, "bbox": box, "keypoints": points},
        {"image_id": 1, "bbox": box, "keypoints": points, "iscrowd": 1},
        {"image_id": 1, "bbox": box},
        {"image_id": 2, "bbox": [200, 100, 40, 60]},
    ]
    labels = {
        "images": [{"id": number, "file_name": f"{'abcd'[number]}.jpg"} for number in range(4)],
        "annotations": [one | {"id": n, "category_id": 1} for n, one in enumerate(annotations)],
        "categories": [{"id": 1, "name": "person", "keypoints": COCO.joints}],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    fill(folder / "labels.json", folder / "new" / "filled.json", Predictor(), anew)
    assert json.loads((folder / "new" / "filled.json").read_text())["info"]["model_labelled"]
    return load_labels([folder / "new" / "filled.json"], OPTIONS)[0]


@pytest.mark.parametrize("anew", [False, True])
def test_what_is_missing_is_labelled_and_every_box_stays(tmp_path, anew):
    dataset = filled(tmp_path, anew)
    first, second = dataset.people
    nose = ASTRONAUT.joints["nose"]
    np.testing.assert_allclose(first.joints[0], nose if anew else (11, 22), atol=20 if anew else 0)
    assert geometry.labelled(first.joints)[[2, 18]].tolist() == [anew, True]  # An eye, and the neck.
    np.testing.assert_allclose(second.joints[0], nose, atol=20)
    rest = sorted((one.image.name, one.crowd, one.box is None) for one in dataset.ignored)
    assert rest == [("b.jpg", True, False), ("c.jpg", False, False), ("d.jpg", False, True)]
