"""`--boxes` and `--detections`."""

import json
from pathlib import Path

import pytest

from dscnn_tf.prediction.detection.detector import LazyDetr
from tests.prediction.commands import BOX, photos, save, walk
from tests.prediction.fakes import BLUE, RED, Detector

BBOX = [20, 10, 40, 100]
IMAGES = [{"id": 5, "file_name": "0007.png"}, {"id": "6", "file_name": "0008.png"}]


def boxes_of(lines):
    return [[person["box"] for person in line["people"]] for line in lines]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_boxes_takes_the_detectors_place(run, encoding):
    photos("x/é.png", "y/é.png", "z.png")
    boxes = {"x\\é.png": [BOX, [0, 0, 9, 9]], "y/e\u0301.png": [], "z.png": [BOX], "other.png": []}
    Path("b.json").write_text(json.dumps(boxes, ensure_ascii=False), encoding=encoding)
    _, lines, _ = run(".", "--boxes=b.json", detector=LazyDetr("./nowhere"))
    assert [[person["box"] for person in line["people"]] for line in lines] == list(boxes.values())[:3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,0,0,5,5", "not JSON"),
        ("[]", "must be an object"),
        ('{"images": []}', "as --detections"),
        ('{"x/a.png": []}', "does not list y/a.png"),
        ('{"a.png": []}', "fits both"),
        ('{"a.png": [], "a.png": []}', "2 times"),
        ('{"a.png": [[50, 50, 20, 20]]}', "x0 < x1"),
    ],
)
def test_a_doubtful_file_of_boxes_is_refused(run, text, cause):
    photos("x/a.png", "y/a.png")
    Path("b.json").write_text(text)
    status, lines, errors = run("x", "y", "--boxes=b.json")
    assert (status, lines) == (2, [])
    assert errors.startswith("dscnn: b.json: ")
    assert cause in errors


@pytest.mark.parametrize(
    "content",
    [
        {"0007.png": [[*BOX, 0.99]], "0008.png": []},
        [
            {"image_id": 7, "category_id": 1, "bbox": BBOX, "score": 0.99},
            {"image_id": 8, "category_id": 18, "bbox": BBOX, "score": 0.99},
        ],
        [{"image_id": 8, "file_name": "0007.png", "bbox": BBOX, "score": 0.99}],
        {
            "images": IMAGES,
            "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "Person"}],
            "annotations": [
                {"image_id": "5", "category_id": 2, "bbox": BBOX, "score": 0.99},
                {"image_id": 6, "category_id": 1, "bbox": BBOX},
                {"image_id": 6, "category_id": 2, "bbox": BBOX, "iscrowd": 1},
                {"image_id": 6, "category_id": 2, "bbox": [9, 9, 0, 3]},
            ],
        },
    ],
)
def test_detections_in_any_layout_give_what_the_detector_would(run, content):
    photos("0007.png")
    photos("0008.png", people={})
    unused = Detector()
    _, lines, _ = run(".", f"--detections={save('d.json', content)}", detector=unused)
    assert (lines, boxes_of(lines), unused.calls) == (run(".")[1], [[BOX], []], 0)


def test_results_never_give_a_photo_its_neighbours_boxes(run):
    names, boxes = ["frame_000000.png", "frame_000001.png"], [BBOX, [90, 10, 40, 100]]
    photos(*names, "000000000002.png")
    save("d.json", [{"image_id": number, "bbox": box} for number, box in enumerate(boxes, 1)])
    save("labels.json", {"images": [{"id": n, "file_name": name} for n, name in enumerate(names, 1)]})
    status, lines, errors = run(*names, "--detections=d.json")
    assert (status, lines) == (2, [])
    assert "the image_id 2" in errors
    assert boxes_of(run(names[0], "--detections=d.json", "--image_ids=labels.json")[1]) == [[BOX]]
    assert boxes_of(run("000000000002.png", "--detections=d.json")[1]) == [[[90, 10, 130, 110]]]


def test_a_file_of_dogs_and_no_people_gives_nobody(run):
    photos("0007.png")
    dog = {"image_id": 5, "category_id": 2, "bbox": BBOX}
    categories = [{"id": 1, "name": "person"}, {"id": 2, "name": "dog"}]
    save("d.json", {"images": IMAGES, "categories": categories, "annotations": [dog]})
    assert boxes_of(run("0007.png", "--detections=d.json")[1]) == [[]]


def test_every_detection_counts_unless_a_least_score_is_given(run):
    other = [150, 10, 190, 110]
    photos("a.png", people={RED: BOX, BLUE: other})
    save("d.json", {"a.png": [[*BOX, 0.55], [*other, 0.7]]})
    assert boxes_of(run("a.png", "--detections=d.json")[1]) == [[BOX, other]]
    assert boxes_of(run("a.png", "--detections=d.json", "--min_score=0.6")[1]) == [[other]]


def test_a_videos_results_serve_as_its_detections(run):
    walk("a.mp4")
    run("a.mp4", "--output=a.json", "--detect_every=0")
    entries = json.loads(Path("a.json").read_text())
    del entries[4]
    _, lines, _ = run("a.mp4", f"--detections={save('d.json', entries)}")
    assert [box for boxes in boxes_of(lines) for box in boxes] == [entry["box"] for entry in entries]
    assert lines[4]["people"] == []
    assert {person["track"] for line in lines for person in line["people"]} == {1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (3, "must be an object of boxes"),
        ([{"image_id": 7}], "entry 1: not in COCO's form"),
        ([{"image_id": 7, "bbox": [1, 2, 3]}], "entry 1: not in COCO's form"),
        ([[1, 2, 3, 4]], "not in COCO's form"),
        ([{"image_id": 7, "bbox": [float("inf"), 2, 3, 4]}], "is not a box"),
        ([{"file_name": "b.png", "bbox": BBOX}], "none of these inputs"),
        ([{"image_id": 7, "bbox": [0.1, 0.1, 0.5, 0.5]}], "shares of the image"),
        ([{"image_id": 7, "bbox": BBOX, "score": 99}], "from 0 to 1"),
        ([{"image_id": 7, "bbox": BBOX, "category_id": n} for n in (0, 1)], "which is `person`"),
        ({"images": IMAGES[1:], "annotations": []}, "does not list 0007.png"),
        ({"images": IMAGES, "annotations": [{"image_id": 1, "bbox": BBOX}]}, "`images` lacks"),
        ({"images": [*IMAGES, {"id": 5, "file_name": "b.png"}]}, "two images have the id 5"),
    ],
)
def test_a_doubtful_file_of_detections_is_refused(run, content, cause):
    photos("0007.png")
    status, lines, errors = run("0007.png", f"--detections={save('d.json', content)}")
    assert (status, lines, errors.count("\n")) == (2, [], 1)
    assert errors.startswith("dscnn: d.json: ")
    assert cause in errors
