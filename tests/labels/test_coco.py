import numpy as np
import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.labels.load import require_photos
from dscnn_tf.names import COCO_JOINTS
from tests.labels.builders import (
    JOINTS,
    NAMES,
    POINTS,
    annotation,
    coco,
    frames,
    load,
    photo,
    refusal,
    write,
    yolo,
)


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


def test_placeholders_are_no_labels_whatever_their_flags(file):
    (person,) = load(coco(file, [annotation(keypoints=[-1, -1, 2, 0, 0, 0.02, 30, 40, 0.6])])).people
    np.testing.assert_array_equal(person.joints, [[np.nan] * 2, [np.nan] * 2, [30, 40]])


def test_a_photo_may_be_listed_for_each_subject_but_not_twice_for_one(file):
    def twice(shift):
        moved = annotation(image_id=2, keypoints=np.add(POINTS, [shift, 0, 0] * 3).tolist())
        return coco(file, [annotation(), moved], images=[{"id": n, "file_name": "a.jpg"} for n in (1, 2)])

    assert len(load(twice(40)).people) == 2
    assert "images 1 and 2 are both a.jpg" in refusal(twice(2))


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
        (
            {"images": [{"id": 1, "file_name": "a", "width": "n/a"}]},
            "image 1: not given numbers as its `width`",
        ),
        ({"images": [{"id": 1}]}, "lacks 'file_name'"),
        ({"images": [{"id": 1, "file_name": "a"}, {"id": 1, "file_name": "b"}]}, "two images have the id 1"),
        ({"names": ["a", "a", "b"]}, "two joints are named `a`"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(file, changes, cause):
    message = refusal(coco(file, **changes))
    assert message.startswith(str(file))
    assert cause in message


def test_a_joint_without_a_label_is_absent_unless_a_model_was_unsure_of_it(file):
    points = [0, 0, 0, 0, 0, 0, 30, 40, 2]
    categories = [
        {"id": 1, "name": "mouse", "keypoints": NAMES},
        {"id": 2, "name": "rat", "keypoints": NAMES[::-1]},
    ]
    annotations = [
        annotation(keypoints=points),
        annotation(keypoints=points, unknown_keypoints=[1]),
        annotation(keypoints=points, unknown_keypoints=[0], category_id=2),
    ]
    people = load(coco(file, annotations, categories=categories)).people
    assert [np.flatnonzero(person.absent).tolist() for person in people] == [[0, 1], [0], [1]]
    assert "`unknown_keypoints` [3]" in refusal(coco(file, [annotation(unknown_keypoints=[3])]))


@pytest.mark.parametrize(
    "folders", [("images/cam1", "images/cam2"), ("train", "val"), ("day1", "images/day2")]
)
def test_a_name_that_fits_two_photos_is_refused(file, folders):
    first, second = (photo(file.parent / folder / "a.jpg") for folder in folders)
    message = refusal(coco(file))
    assert "`a.jpg` fits both" in message
    assert str(first) in message and str(second) in message


@pytest.mark.parametrize("name", ["cam2", "labels_cam2", "labels-Cam2"])
def test_a_file_that_is_named_for_a_folder_means_its_photos(tmp_path, name):
    _, own = (photo(tmp_path / "images" / folder / "a.jpg") for folder in ("cam1", "cam2"))
    assert load(coco(tmp_path / f"{name}.json")).people[0].image == own


def test_a_photo_is_not_taken_from_a_folder_of_another_name(file):
    photo(file.parent / "day1/a.jpg")
    assert "`day2/a.jpg` fits only" in refusal(coco(file, images=[{"id": 1, "file_name": "day2/a.jpg"}]))


def test_a_photo_is_not_taken_from_the_folder_of_another_split(tmp_path):
    other = photo(tmp_path / "train2017/a.jpg")
    assert f"`a.jpg` fits only {other}" in refusal(coco(tmp_path / "annotations/keypoints_val2017.json"))
    assert load(coco(tmp_path / "annotations/keypoints.json")).people[0].image == other


def test_an_absolute_path_that_exists_wins(tmp_path):
    far, _ = photo(tmp_path / "far/images/a.jpg"), photo(tmp_path / "near/images/a.jpg")
    labels = coco(tmp_path / "near/labels.json", images=[{"id": 1, "file_name": str(far)}])
    assert load(labels).people[0].image == far


@pytest.mark.parametrize("other", ["labels_old.json", "val.json"])
@pytest.mark.parametrize(
    "changed",
    [[annotation(keypoints=[11, *POINTS[1:]])], [annotation(bbox=[1, 1, 60, 45])], [annotation()] * 2],
)
def test_two_files_that_label_a_photo_differently_are_refused(file, other, changed):
    coco(file)
    coco(file.with_name(other), changed)
    message = refusal(file.parent)
    assert all(part in message for part in ("labels.json", other, "labels a.jpg differently"))
    assert load(file).people[0].joints.tolist() == JOINTS


def test_a_backup_does_not_bring_back_a_deleted_subject(file):
    images = [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b.jpg"}]
    coco(file, images=images)
    coco(file.with_name("old.json"), [annotation(), annotation(image_id=2)], images=images)
    assert f"old.json: labels b.jpg, in which {file} has nobody" in refusal(file.parent)
    coco(file.with_name("old.json"), [annotation(image_id=2)], images=images)
    assert [person.image.name for person in load(file.parent).people] == ["a.jpg", "b.jpg"]


def test_two_files_that_agree_count_once(file):
    annotations = [annotation(), annotation(keypoints=[0, 0, 0, *POINTS[3:]])]
    coco(file, annotations)
    coco(file.with_name("copy.json"), annotations[::-1])
    dataset = load(file.parent)
    assert (len(dataset.people), dataset.skipped) == (2, {"photo labelled twice": 2})


def test_a_folder_with_labels_in_two_formats_is_refused(file):
    yolo(file.parent, "0 0.3 0.5 0.5 0.8" + " 0.1 0.4 2" * 3)
    write(file.with_name("notes.json"), "{}")
    assert load(file.parent).format == "yolo"
    assert "such as data.yaml and labels.json" in refusal(coco(file).parent)


SHARES = annotation(keypoints=[0.16, 0.2, 2, 0.62, 1.02, 2, 0, 0, 0])


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        ([SHARES], "such as (0.16, 0.2), are shares of the photo"),
        ([annotation(), SHARES], "are shares of the photo"),
        ([annotation(keypoints=[-0.5, 0.2, 2] + [0] * 6)], "are shares of the photo"),
        ([annotation(bbox=[0.1, 0.1, 0.5, 0.4])], "its boxes are shares"),
        ([annotation(bbox=[60, 90, 270, 130])], "percentages of the photo"),
        ([annotation(keypoints=[900, 700, 2] * 3)], "3 of its 3 keypoints lie outside"),
    ],
)
def test_keypoints_that_are_plainly_not_pixels_are_refused(file, annotations, cause):
    photo(file.with_name("a.jpg"), (640, 480))
    assert cause in refusal(coco(file, annotations))


def test_percentages_are_refused_where_the_boxes_are_percentages_too(file):
    names = [photo(file.with_name(f"{number}.jpg"), (640, 480)).name for number in range(10)]
    assert "percentages of the photo" in refusal(frames(file, names))
    assert len(load(frames(file, names[:9])).people) == 9


def test_a_point_in_the_corner_or_outside_the_photo_is_still_in_pixels(file):
    photo(file.with_name("a.jpg"))
    annotations = [
        annotation(keypoints=[0.5, 0.5, 2] + [0] * 6),
        annotation(keypoints=[-40, 9, 1, *POINTS[3:]]),
    ]
    assert [p.joints[0].tolist() for p in load(coco(file, annotations)).people] == [[0.5, 0.5], [-40, 9]]


def test_a_limb_that_is_out_of_range_is_dropped_and_counted(file):
    category = {"id": 1, "name": "mouse", "keypoints": NAMES, "skeleton": [[1, 2], [2, 3], [3, 5]]}
    dataset = load(coco(file, [annotation()] * 4, categories=[category]))
    assert (len(dataset.people), dataset.skeleton.limbs) == (4, ((0, 1), (1, 2)))
    assert dataset.skipped == {"limb to a keypoint that is not listed": 1}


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


def test_a_category_whose_keypoints_are_all_zeros_is_not_the_subject(tmp_path):
    categories = [{"id": 1, "name": "mouse", "keypoints": NAMES}, {"id": 2, "name": "feeder"}]
    annotations = [annotation(), annotation(id=2, category_id=2, keypoints=[0] * 9)]
    dataset = load(coco(tmp_path / "labels.json", annotations, categories=categories))
    assert (len(dataset.people), dataset.ignored, dataset.categories) == (1, [], ("mouse",))
