import json

import numpy as np
import PIL.Image
import pytest

from dscnn_tf import InputError, Predictor, geometry
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.skeleton import COCO
from pipelines.fill_joints import fill
from tests.photos import ASTRONAUT

OPTIONS = LabelOptions(validation=0)


def filled(folder, anew):
    """Four photos: of a labelled person, of one with only a box and a crowd on it, a tiny box, and nobody."""
    folder.mkdir()
    for name in "abcde":  # The last is for validation.
        PIL.Image.fromarray(ASTRONAUT.image).save(folder / f"{name}.jpg")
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
    (folder / "train.json").write_text(json.dumps(labels))
    held_out = {"images": [{"id": 0, "file_name": "e.jpg"}], "annotations": labels["annotations"][:1]}
    (folder / "val.json").write_text(json.dumps(labels | held_out))
    fill(folder, folder.parent / "new", Predictor(), anew)
    assert json.loads((folder.parent / "new" / "train.json").read_text())["info"]["model_labelled"]
    return load_labels([folder.parent / "new"], OPTIONS)[0]


@pytest.mark.parametrize("anew", [False, True])
def test_what_is_missing_is_labelled_and_every_box_stays(tmp_path, anew):
    dataset = filled(tmp_path / "old", anew)
    first, second, held_out = dataset.people
    assert [one.split for one in dataset.people] == ["train", "train", "validation"]
    assert geometry.labelled(held_out.joints).tolist() == [True] * 2 + [False] * 17
    assert held_out.absent.tolist() == [False] * 2 + [True] * 15 + [False] * 2
    nose = ASTRONAUT.joints["nose"]
    np.testing.assert_allclose(first.joints[0], nose if anew else (11, 22), atol=20 if anew else 0)
    assert geometry.labelled(first.joints)[[2, 18]].tolist() == [anew, True]  # An eye, and the neck.
    np.testing.assert_allclose(second.joints[0], nose, atol=20)
    rest = sorted((one.image.name, one.crowd, one.box is None) for one in dataset.ignored)
    assert rest == [("b.jpg", True, False), ("c.jpg", False, False), ("d.jpg", False, True)]


def test_a_missing_photo_is_refused_and_leaves_nothing(tmp_path):
    filled(tmp_path / "old", False)
    (tmp_path / "old" / "a.jpg").unlink()
    with pytest.raises(InputError, match=r"a\.jpg: no such photo"):
        fill(tmp_path / "old", tmp_path / "other", Predictor())
    assert not (tmp_path / "other").exists()
