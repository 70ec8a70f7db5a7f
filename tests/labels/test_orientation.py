import numpy as np
import PIL.Image
import pytest

from dscnn_tf.media.images import read_image
from tests.labels.builders import JOINTS, annotation, coco, load, photo, refusal, yolo


def labelled_at(folder, size, points, **options):
    image = {"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}
    return load(
        coco(folder / "labels.json", [annotation(keypoints=points)], images=[image]), **options
    ).people[0]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_label_on_the_stored_pixels_lands_on_the_same_spot_as_shown(tmp_path, orientation):
    picture, exif = PIL.Image.new("L", (100, 50)), PIL.Image.Exif()
    picture.paste(255, (6, 16, 14, 24))
    exif[0x0112] = orientation
    picture.save(tmp_path / "a.jpg", exif=exif)
    person = labelled_at(tmp_path, (100, 50), [10, 20, 2] * 3, orientation="stored")
    rows, columns = np.nonzero(read_image(person.image)[..., 0] > 128)
    np.testing.assert_allclose(person.joints[0], [columns.mean() + 0.5, rows.mean() + 0.5])


def test_the_declared_size_tells_which_frame_was_labelled(tmp_path):
    photo(tmp_path / "a.jpg", orientation=6)
    assert labelled_at(tmp_path, (50, 100), [10, 20, 2] * 3).joints[0].tolist() == [10, 20]
    stored = labelled_at(tmp_path, (100, 50), [10, 20, 2] * 3)
    assert (stored.joints[0].tolist(), stored.box.tolist()) == ([30, 10], [5, 5, 45, 55])


def test_joints_that_fit_only_one_frame_outweigh_the_declared_size(tmp_path):
    photo(tmp_path / "a.jpg", orientation=6)
    assert labelled_at(tmp_path, (100, 50), [10, 90, 2] * 3).joints[0].tolist() == [10, 90]


def test_without_any_sign_labels_are_as_shown(tmp_path):
    photo(tmp_path / "a.jpg", orientation=3)
    assert load(coco(tmp_path / "labels.json")).people[0].joints.tolist() == JOINTS


def test_yolo_shares_are_of_the_photo_as_shown(tmp_path):
    yolo(tmp_path, "0 .5 .5 1 1 .1 .4", "kpt_shape: [1, 2]", orientation=6)
    assert load(tmp_path).people[0].joints.tolist() == [[5, 40]]
    assert load(tmp_path, orientation="stored").people[0].joints.tolist() == [[30, 10]]


def test_a_photo_that_was_resized_after_labelling(tmp_path):
    photo(tmp_path / "a.jpg")
    coco(tmp_path / "labels.json", images=[{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}])
    assert "a.jpg: is 100 x 50 pixels, but was labelled at 200 x 100" in refusal(tmp_path)
