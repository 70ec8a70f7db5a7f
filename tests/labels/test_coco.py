import numpy as np
import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.labels.load import require_photos
from dscnn_tf.names import COCO_JOINTS
from tests.labels.builders import JOINTS, NAMES, annotation, coco, load, photo, refusal, write


@pytest.fixture
def file(tmp_path):
    return tmp_path / "labels.json"


def test_a_plain_file(file):
    image = photo(file.with_name("a.jpg"))
    dataset = load(coco(file, [annotation(area=900)]).parent)
    (person,) = dataset.people
    assert (person.image, person.joints.tolist(), person.area) == (image, JOINTS, 900)
    assert person.box.tolist() == [5, 5, 55, 45]
    assert (dataset.skeleton.joints, dataset.skeleton.flip_pairs) == (NAMES, ((1, 2),))
    assert dataset.framing == "frame"


def test_v0_is_unlabelled_whatever_its_coordinates_and_v1_stays_occluded(file):
    (person,) = load(coco(file, [annotation(keypoints=[10, 20, 0, 30, 40, 1, 0, 0, 2])])).people
    np.testing.assert_array_equal(person.joints, [[np.nan, np.nan], [30, 40], [0, 0]])
    assert person.occluded.tolist() == [False, True, False]


def test_crowds_and_people_without_keypoints_are_skipped_and_counted(file):
    others = [annotation(iscrowd=1), annotation(keypoints=[0] * 9), annotation(keypoints=[])]
    dataset = load(coco(file, [*others, annotation()]))
    assert (len(dataset.people), len(dataset.ignored)) == (1, 3)
    assert dataset.skipped == {"crowd": 1, "no keypoints": 2}


@pytest.mark.parametrize("dummy", [{}, {"keypoints": []}, {"keypoints": ["other"]}])
def test_a_dummy_first_category(file, dummy):
    categories = [{"id": 0, "name": "mice", **dummy}, {"id": 1, "name": "mouse", "keypoints": NAMES}]
    assert load(coco(file, categories=categories)).skeleton.joints == NAMES


def test_ids_that_are_not_consecutive(file):
    coco(
        file,
        [annotation(id=900, image_id=7, category_id=12), annotation(id=3, image_id="500", category_id=12)],
        images=[{"id": 500, "file_name": "a.jpg"}, {"id": 7, "file_name": "b.jpg"}],
        categories=[{"id": 12, "name": "mouse", "keypoints": NAMES}],
    )
    assert [person.image.name for person in load(file).people] == ["b.jpg", "a.jpg"]


@pytest.mark.parametrize("box", [[5, 5, 0, 0], [5, 5, 30, 0], [], None])
def test_a_box_without_area_keeps_its_keypoints(file, box):
    (person,) = load(coco(file, [annotation(bbox=box, area=0)])).people
    assert (person.box, person.area, person.joints.tolist()) == (None, None, JOINTS)


@pytest.mark.parametrize("name", ["day 1\\a.jpg", "C:\\Users\\me\\images\\day 1\\a.jpg", "DAY 1/A.JPG"])
def test_windows_paths(tmp_path, name):
    image = photo(tmp_path / "images/day 1/a.jpg")
    coco(tmp_path / "annotations/labels.json", images=[{"id": 1, "file_name": name}])
    assert load(tmp_path).people[0].image == image


@pytest.mark.parametrize(
    ("labels", "photos"),
    [
        ("annotations/person_keypoints_{}2017.json", "{}2017"),
        ("annotations/person_keypoints_{}.json", "images/{}"),
        ("{}/_annotations.coco.json", "{}"),
    ],
    ids=["COCO", "CVAT", "Roboflow"],
)
def test_each_writers_layout_with_the_same_names_in_every_split(tmp_path, labels, photos):
    expected = {}
    for name, split in {"train": "train", "val": "validation", "test": "test"}.items():
        coco(tmp_path / labels.format(name))
        expected[split] = photo(tmp_path / photos.format(name) / "a.jpg")
    assert {person.split: person.image for person in load(tmp_path).people} == expected


@pytest.mark.parametrize("edges", [[[1, 2], [1, 3]], [[0, 1], [0, 2]]])
def test_limbs_counted_from_one_or_zero(file, edges):
    coco(file, categories=[{"id": 1, "name": "mouse", "keypoints": NAMES, "skeleton": edges}])
    assert load(file).skeleton.limbs == ((0, 1), (0, 2))


def test_categories_are_joined_by_name_or_chosen(file):
    def two(names):
        categories = [
            {"id": 1, "name": "mouse", "keypoints": NAMES},
            {"id": 2, "name": "rat", "keypoints": names},
        ]
        return coco(file, [annotation(), annotation(category_id=2)], categories=categories)

    assert load(two(NAMES[::-1])).people[1].joints.tolist() == JOINTS[::-1]
    assert "--category" in refusal(two(["a", "b", "c"]))
    rats = load(file, category="Rat")
    assert (rats.skeleton.joints, rats.skipped) == (("a", "b", "c"), {"another category": 1})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"annotations": [annotation(keypoints=None)]}, "boxes only"),
        ({"annotations": []}, "has no annotations"),
        ({"annotations": [annotation(keypoints=[0] * 9)]}, "no annotations with a labelled keypoint"),
        ({"annotations": [annotation(id=812, keypoints=[1, 1, 2] * 2)]}, "annotation 812 has 2 keypoints"),
        ({"annotations": [annotation(image_id=9)]}, "image 9, which `images` lacks"),
        ({"annotations": [annotation(category_id=9)]}, "category 9, which `categories` lacks"),
        ({"annotations": [annotation(keypoints=["x"] * 9)]}, "not an annotation of numbers"),
        ({"images": [{"id": 1}]}, "lacks 'file_name'"),
        ({"images": [{"id": 1, "file_name": "a"}, {"id": 1, "file_name": "b"}]}, "two images have the id 1"),
        ({"names": ["a", "a", "b"]}, "two joints are named `a`"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(file, changes, cause):
    message = refusal(coco(file, **changes))
    assert message.startswith(str(file))
    assert cause in message


def test_a_file_that_is_cut_short(file):
    assert "labels.json: not valid JSON at line 1" in refusal(write(file, coco(file).read_text()[:50]))


def test_missing_photos_are_counted(file):
    with pytest.raises(InputError, match=r"a\.jpg: no such photo \(1 of the 1"):
        require_photos(load(coco(file)).people)


def test_real_coco(data):
    dataset = load(data / "coco")
    assert (dataset.skeleton.joints, dataset.framing) == (COCO_JOINTS, "person")
    assert (len(dataset.people), dataset.skipped) == (143, {"no keypoints": 93, "crowd": 8})
    assert all(person.image.is_file() for person in dataset.people)


def test_real_exports(data):
    dataset = load(data / "exports/datumaro_coco")
    assert [person.split for person in dataset.people] == ["train", "validation"]
    np.testing.assert_array_equal(dataset.people[0].joints, [[np.nan, np.nan], [0, 2], [4, 1]])
    assert dataset.people[0].occluded.tolist() == [False, True, False]
    assert "boxes only" in refusal(data / "exports/roboflow_boxes_only")
