import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import geometry
from dscnn_tf.labels.dataset import Dataset, Person, nobody
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.splits import assign_splits
from dscnn_tf.records import planning, shards
from dscnn_tf.records.manifest import Subject, open_records
from dscnn_tf.records.mosaics import IGNORED, SUBJECT, MosaicDrawer
from dscnn_tf.records.negatives import negatives
from dscnn_tf.records.reader import read_scenes
from dscnn_tf.records.scenes import Scene, labelled_photos
from dscnn_tf.records.settings import AugmentationSettings
from dscnn_tf.skeleton import LSP, Skeleton
from tests.synthetic import dscnn, write_labels

SKELETON = Skeleton(("snout", "left_ear", "right_ear", "tail"), (), ((1, 2),))
FROM_ABOVE = np.array([[100.0, 50], [90, 40], [90, 60], [20, 50]])
FROM_THE_SIDE = np.array([[100.0, 50], [90, 36], [91, 40], [20, 50]])


def subject(photo, joints=FROM_ABOVE, **fields):
    return Person(Path(photo), joints, np.zeros(4, bool), **fields)


def test_records_keep_every_box_and_hold_out_some_photos_of_nobody(herd_records):
    manifest = open_records(herd_records)
    train, validation = (
        list(read_scenes(herd_records, manifest, split)) for split in ("train", "validation")
    )
    assert {scene.name: len(scene.boxes) for scene in train + validation} == {
        f"{n}.png" if n % 4 else f"empty{n}.png": n % 4 for n in range(80)
    }
    assert sum(not len(scene.boxes) for scene in validation) == 4
    assert manifest.subject.accompanied > 0.5
    for scene in train:
        coloured = np.ptp(scene.image(), axis=-1) > 200
        for x0, y0, x1, y1 in geometry.squares(geometry.centres(scene.boxes), 76).clip(0).astype(int):
            assert coloured[y0:y1, x0:x1].any()


def test_a_listed_photo_of_nobody_need_not_be_there(tmp_path):
    (write_labels(tmp_path / "in", 8, herds=True) / "empty4.png").unlink()
    dscnn("preprocess", f"--data={tmp_path / 'in'}", f"--output={tmp_path / 'out'}", "--validation=0")
    assert json.loads((tmp_path / "out/manifest.json").read_text())["scenes"][0]["photos"] == 7


@pytest.mark.parametrize(("form", "photos"), [("coco", "ab"), ("deeplabcut", "a"), ("lspet", "")])
def test_only_labels_that_account_for_everyone_give_scenes(form, photos):
    box, unposed = np.array([1.0, 2, 30, 40]), np.full((4, 2), np.nan)
    ignored = [
        subject("a", unposed, box=box),
        subject("a", unposed, box=box, crowd=True),
        nobody(Path("b"), 4, "train"),
    ]
    found = labelled_photos(Dataset(Path(), form, SKELETON, "frame", [subject("a")], ignored=ignored), 0)
    assert "".join(photo.image.name for photo in found) == photos
    if found:
        np.testing.assert_allclose(found[0].boxes, [geometry.tight_box(FROM_ABOVE), box, box], rtol=1e-6)
        assert found[0].crowd.tolist() == [False, False, True]


@given(st.integers(0, 999), st.sampled_from(["person", "frame"]), st.booleans())
def test_a_mosaics_boxes_frame_their_subjects(step, framing, crowd):
    image = np.zeros((120, 200, 3), np.uint8)
    image[20:90, 130:170] = 255
    scene = Scene("a", 0, shards._jpeg(image), np.float32([[130, 20, 170, 90]]), np.array([crowd]))
    settings = AugmentationSettings(colour=0, tumble=0.5)
    drawer = MosaicDrawer(Subject(SKELETON, framing, 0.3, 0.3, True), settings, 192)
    batch = drawer.batch([scene] * 8, step)
    assert batch["image"].shape[1:3] == ((192, 128) if step % 2 else (128, 192))
    np.testing.assert_array_equal(drawer.batch([scene] * 8, step, slice(1, 2))["image"], batch["image"][1:])
    for pixels, table in zip(batch["image"], batch["boxes"], strict=True):
        white = pixels.min(axis=-1) > 200
        assert set(table[:, 4]) <= ({0, IGNORED} if crowd else {0, IGNORED, SUBJECT})
        for x0, y0, x1, y1 in table[table[:, 4] != 0, :4].round().astype(int):
            assert white[y0 + 3 : max(y1 - 3, 0), x0 + 3 : max(x1 - 3, 0)].all()
        for x0, y0, x1, y1 in table[table[:, 4] != 0, :4].round().astype(int):
            white[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1] = False
        assert not white.any()


@pytest.mark.parametrize(
    ("poses", "upright"),
    [
        ([FROM_ABOVE] * 4, False),  # It kept still, but may turn.
        ([FROM_THE_SIDE, FROM_THE_SIDE[[0, 2, 1, 3]] * (-1, 1)] * 2, True),  # Walking either way.
        ([FROM_ABOVE[:, ::-1]] * 4, True),  # From the front, standing.
    ],
)
def test_a_subject_seen_from_above_is_not_taken_for_upright(poses, upright):
    assert planning._upright(np.array(poses), SKELETON) == upright


def test_frames_in_which_nothing_changes_count_once():
    def count(name, shifts, looks=(0,) * 7):
        people = (subject(name.format(n), FROM_ABOVE + shift) for n, shift in enumerate(shifts))
        entries = [shards.Entry(person, 0, 1, n) for n, person in enumerate(people)]
        return planning.count_distinct(entries, dict(enumerate(np.array(looks))))

    assert count("frame{}.png", [0, 1, 2, 1, 50, 51, 0]) == 2
    assert count("im{:05}.jpg", [0, 1, 2]) == 3
    assert count("face{}.png", [0, 0, 0], [0, 60, 120]) == 3


def video(posed, blank=(), boxed=(), form="coco"):
    ignored = [nobody(Path(f"f{n:03}.png"), 4, "train") for n in blank]
    ignored += [subject(f"f{n:03}.png", FROM_ABOVE * np.nan, box=np.array([0.0, 0, 9, 9])) for n in boxed]
    return Dataset(Path(), form, SKELETON, "frame", [subject(f"f{n:03}.png") for n in posed], ignored=ignored)


@pytest.mark.parametrize(("form", "count"), [("coco", 10), ("yolo", 10), ("sleap", 100)])
def test_a_frame_that_may_be_waiting_for_its_labels_is_not_background(form, count):
    assert (
        len(labelled_photos(video(range(0, 100, 10), [n for n in range(100) if n % 10], form=form), 0))
        == count
    )


@pytest.mark.parametrize("holdout", ["last:5", "f03*"])
def test_frames_without_joints_go_with_their_neighbours(holdout):
    dataset = video(range(0, 40, 2), blank=range(1, 40, 4), boxed=range(3, 40, 4))
    (dataset,) = assign_splits([dataset], LabelOptions(holdout=holdout, validation=0.3))
    splits = [one.split for one in sorted(dataset.people + dataset.ignored, key=lambda one: one.image)]
    assert splits[30:] == ["test"] * 10
    assert set(splits[:30]) == {"train", "validation"}
    assert splits[1::2] == splits[::2]


def test_a_subject_with_few_joints_is_neither_a_box_nor_background():
    few = np.where(np.arange(4)[:, None] == 0, FROM_ABOVE, np.nan)
    people = [subject("a"), subject("b"), subject("c", few)]
    *_, photo = labelled_photos(Dataset(Path(), "coco", SKELETON, "frame", people), 0)
    assert photo.crowd.tolist() == [True]
    assert geometry.inside(geometry.to_patch_frame(FROM_ABOVE, photo.boxes[0])).all()


@pytest.mark.parametrize("framing", ["person", "frame"])
def test_negatives_of_people_include_what_the_detector_takes_for_one(person, framing):
    none, subject = np.zeros((0, 4)), Subject(LSP, framing, 0.3, 0.5, True)
    empty = Scene("statue", 0, person.path.read_bytes(), none, np.zeros(0, bool))
    whole, *boxed = negatives([dataclasses.replace(empty, boxes=np.ones((1, 4))), empty], subject)
    assert np.isnan(whole.box).all()
    assert bool(boxed) == (framing == "person")
    for one in boxed[:1]:
        assert geometry.pairwise_iou(one.box[None], np.array([person.box])) > 0.6
        assert one.absent.all()
