"""Output files, as the tools that they are for read them."""

from pathlib import Path

import numpy as np
import pytest

from dscnn_tf.skeleton import BODY, COCO, LSP
from tests.full_disk import room
from tests.prediction.commands import BOX, Body, load, photos, save, walk
from tests.prediction.fakes import BLUE, RED, SKELETON, film, scene


def ids(name):
    return {(entry["file_name"], entry.get("frame")): entry["image_id"] for entry in load(name)}


def test_pycocotools_scores_the_results_as_they_are_and_bbox_changes_no_area(run):
    coco, cocoeval = (pytest.importorskip(f"pycocotools.{name}") for name in ("coco", "cocoeval"))
    photos("000000000007.png", people={})
    photos("000000000042.png")
    (person,) = run("000000000042.png", model=Body())[1][0]["people"]
    assert run(".", "--output=a.json", model=Body())[0] == 0
    points = [value for name in COCO.joints for value in (*person["joints"][name][:2], 2)]
    label = {"keypoints": points, "num_keypoints": 17, "area": 2000, "bbox": [20, 10, 40, 100], "iscrowd": 0}
    annotations = [{"id": 1, "image_id": 42, "category_id": 1, **label}]
    content = {"images": [{"id": 7}, {"id": 42}], "categories": [{"id": 1}], "annotations": annotations}
    truth = coco.COCO(save("truth.json", content))
    scoring = cocoeval.COCOeval(truth, results := truth.loadRes("a.json"), "keypoints")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    (entry,) = load("a.json")
    assert entry["box"] == BOX
    del entry["bbox"]
    assert results.anns[1]["area"] == pytest.approx(truth.loadRes([entry]).anns[1]["area"]) == 16 * 80


@pytest.mark.parametrize(("flag", "skeleton"), [("all", BODY), ("lsp", LSP)])
def test_coco_results_have_other_joints_on_request(run, flag, skeleton):
    photos("a.png")
    (person,) = run("a.png", model=Body())[1][0]["people"]
    run("a.png", "--output=a.json", f"--joints={flag}", model=Body())
    assert load("a.json")[0]["keypoints"] == [v for name in skeleton.joints for v in person["joints"][name]]


def test_nobody_is_an_empty_list(run):
    photos("a.png", people={})
    run("a.png", "--output=a.json")
    assert load("a.json") == []


def test_an_image_id_does_not_depend_on_the_other_files(run):
    photos("in/im0042.png", "in/portrait.png")
    walk("in/take1.mp4", 3)
    run("in", "--output=a.json")
    photos("in/cover.png", "in/3.png", "in/sub/portrait.png", "in/1234567890123456789.png")
    walk("in/a.mp4", 3)
    run("in", "--output=b.json")
    few, many = ids("a.json"), ids("b.json")
    assert few["in/im0042.png", None] == 42
    assert few.items() < many.items()
    assert len(set(many.values())) == len(many) == 12
    assert max(many.values()) < 2**53


def test_names_that_give_one_id_are_refused_with_a_way_out(run):
    photos("x/1.png", "y/1.png")
    status, _, errors = run("x", "y", "--output=a.json")
    assert status == 2
    assert "x/1.png and y/1.png" in errors
    assert run("x", "y", "--output=a.json", "--image_ids=paths")[0] == 0
    assert len(set(ids("a.json").values())) == 2


def test_ids_come_from_a_labels_file(run):
    photos("in/x/1.png", "in/y/1.png", "in/cover.png")
    images = [{"id": 70, "file_name": "y\\1.png"}, {"id": 0, "file_name": "C:/data/x/1.png"}]
    save("labels.json", {"images": images, "categories": [{"id": 3, "name": "person"}]})
    status, _, errors = run("in", "--output=a.json", "--image_ids=labels.json")
    assert (status, ids("a.json")) == (0, {("in/x/1.png", None): 0, ("in/y/1.png", None): 70})
    assert {entry["category_id"] for entry in load("a.json")} == {3}
    assert "passed over 1 file, in/cover.png" in errors
    assert "is an input" in run("in", "--output=labels.json", "--image_ids=labels.json", "--overwrite")[2]


@pytest.fixture
def pair(run):
    """What a film of two people gives, (frames, tracks, joints, 3). The second comes in late."""
    late = [{}] * 2 + [{BLUE: [150, 10, 190, 110]}] * 4
    film(Path("a.mp4"), [scene({RED: [20 + x, 10, 60 + x, 110]} | other) for x, other in enumerate(late)])
    expected = np.full((6, 2, 4, 3), np.nan)
    for line in run("a.mp4", "--detect_every=0")[1]:
        for person in line["people"]:
            expected[line["frame"], person["track"] - 1] = list(person["joints"].values())
    assert np.isfinite(expected).all(axis=(2, 3)).sum() == 10
    return expected


def test_deeplabcuts_table(run, pair):
    pandas = pytest.importorskip("pandas")
    assert run("a.mp4", "--detect_every=0", "--output=a.csv", "--deeplabcut")[0] == 0
    table = pandas.read_csv("a.csv", header=[0, 1, 2, 3], index_col=0)
    assert table.columns.names == ["scorer", "individuals", "bodyparts", "coords"]
    assert table.columns[-1] == ("dscnn", "track_2", "foot", "likelihood")
    np.testing.assert_array_equal(table.loc[range(6)].to_numpy().reshape(pair.shape), pair)


def test_a_closed_arenas_table_has_every_subjects_columns(run, pair):
    assert run("a.mp4", "--subjects=3", "--output=a.csv", "--deeplabcut")[0] == 0
    individuals = Path("a.csv").read_text().splitlines()[1].split(",")
    assert set(individuals) == {"individuals", "track_1", "track_2", "track_3"}


def test_a_table_of_single_subjects_names_no_individuals(run):
    photos("a.png")
    photos("b.png", people={})
    run(".", "--output=a.csv", "--deeplabcut")
    table = [line.split(",")[:4] for line in Path("a.csv").read_text().splitlines()]
    assert table[1:] == [
        ["bodyparts", "head", "head", "head"],
        ["coords", "x", "y", "likelihood"],
        ["a.png", "40.0", "15.0", "0.8"],
        ["b.png", "", "", ""],
    ]
    walk("a.mp4", 2)
    assert "one video" in run(".", "--output=b.csv", "--deeplabcut")[2]


def test_sleap_io_loads_the_project(run, pair):
    sleap_io = pytest.importorskip("sleap_io")
    photos("b.png")
    assert run("a.mp4", "b.png", "--detect_every=0", "--output=a.slp")[0] == 0
    labels = sleap_io.load_slp("a.slp")
    assert labels.skeleton.node_names == list(SKELETON.joints)
    assert labels.skeleton.edge_inds == list(SKELETON.limbs)
    assert [track.name for track in labels.tracks] == ["track_1", "track_2"]
    np.testing.assert_allclose(labels.numpy(labels.videos[0], return_confidence=True), pair, rtol=1e-6)
    assert labels[-1].instances[0].numpy()[0].tolist() == [40, 15]
    assert labels[-1].image.shape[:2] == labels[0].image.shape[:2] == (120, 200)


@pytest.mark.parametrize("flags", [["--output=a.slp"], ["--output=a.csv", "--deeplabcut"]])
def test_movement_loads_both(run, pair, flags):
    load_poses = pytest.importorskip("movement.io.load_poses")
    assert run("a.mp4", "--detect_every=0", *flags)[0] == 0
    poses = load_poses.from_dlc_file("a.csv") if flags[1:] else load_poses.from_sleap_file("a.slp")
    order = ("time", "individual", "keypoint")
    assert poses.keypoint.values.tolist() == list(SKELETON.joints)
    assert poses.individual.values.tolist() == ["track_1", "track_2"]
    np.testing.assert_allclose(poses.position.transpose(*order, "space"), pair[..., :2], rtol=1e-6)
    np.testing.assert_allclose(poses.confidence.transpose(*order), pair[..., 2], rtol=1e-6)


def test_a_project_that_finds_no_room_is_written_by_the_next_run(run):
    sleap_io = pytest.importorskip("sleap_io")
    photos("a.png")
    with room(5000):
        assert run("a.png", "--output=a.slp") == (1, [], "dscnn: a.slp: File too large.\n")
    assert run("a.png", "--output=a.slp")[0] == 0
    assert len(sleap_io.load_slp("a.slp")) == 1
