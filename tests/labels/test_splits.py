from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.labels.dataset import Dataset, nobody
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.labels.splits import assign_splits
from dscnn_tf.skeleton import LSP
from tests.labels.builders import frames, load, refusal, write

PHOTOS = [f"frame{number}.jpg" for number in range(1, 13)]
DRAWN = {"frame11.jpg", "frame12.jpg", "frame9.jpg"}


def split(names, stretches=True, **options):
    people = [nobody(Path(name), 14, "train") for name in names]
    (dataset,) = assign_splits(
        [Dataset(Path(), "coco", LSP, "person", people)], LabelOptions(**options), stretches
    )
    return {
        name: {str(person.image) for person in dataset.people if person.split == name}
        for name in ("train", "validation", "test")
    }


@given(st.lists(st.integers(0, 60), min_size=2, unique=True), st.floats(0.01, 1), st.integers(0, 99))
def test_a_seeded_split_keeps_photos_whole_in_any_order_and_leaves_some_to_train(numbers, share, seed):
    names = [f"{number}.jpg" for number in numbers] * 2
    drawn = split(names, validation=share, split_seed=seed)
    assert drawn == split(names[::-1], validation=share, split_seed=seed)
    assert drawn["train"] and drawn["validation"]
    assert drawn["train"].isdisjoint(drawn["validation"])


@given(st.integers(1, 9), st.integers(0, 99))
def test_forgetting_the_holdout_never_validates_on_a_photo_that_was_trained_on(count, seed):
    trained = split(PHOTOS, validation=0.2, split_seed=seed, holdout=f"last:{count}")["train"]
    assert trained.isdisjoint(split(PHOTOS, validation=0.2, split_seed=seed)["validation"])


def test_the_draw_of_single_photos_is_the_same_in_every_release():
    assert split(PHOTOS, False, validation=0.25)["validation"] == DRAWN
    assert split(PHOTOS, False, validation=0.25, split_seed=1)["validation"] != DRAWN


@pytest.mark.parametrize("holdout", ["", "last:30"])
@pytest.mark.parametrize("form", ["im{:04}.jpg", "im{:05}.jpg", "{:012}.jpg", "COCO_train2014_{:012}.jpg"])
def test_numbered_photos_are_no_video(form, holdout):
    names = [form.format(number) for number in range(200)]
    assert split(names, holdout=holdout) == split(names, False, holdout=holdout)


def stretches(names, chosen):
    """The lengths of the runs of chosen names."""
    return [len(list(run)) for taken, run in groupby(name in chosen for name in names) if taken]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "form",
    [
        "labeled-data/m4s1/img{:04}.png",
        "frame_{:06}.PNG",
        "clip_mp4-{}_jpg.rf.{:032x}.jpg",
        "walk/{}.jpg",
        "{2:08x}-frame_{0:04}.jpg",
        "IMG_1234_{:06}.jpg",
        "im{:04}.png",
        "2024-05-01_{:03}_cam2.jpg",
    ],
)
def test_a_videos_validation_frames_are_one_stretch(form, seed):
    names = [form.format(3 * number, 7**number % 2**128, 7**number % 2**32) for number in range(200)]
    assert stretches(names, split(names, split_seed=seed)["validation"]) == [10]


def test_several_videos_each_give_a_stretch_or_nothing():
    videos = [[f"day{day}/img{number}.png" for number in range(100)] for day in range(8)]
    drawn = split([name for video in videos for name in video])["validation"]
    assert len(drawn) == 40
    assert all(length % 10 == 0 for video in videos for length in stretches(video, drawn))


@pytest.mark.parametrize("seed", range(10))
def test_a_holdout_that_takes_the_drawn_stretch_leaves_another(seed):
    names = [f"img{number}.png" for number in range(200)]
    assert len(split(names, holdout="last:100", split_seed=seed)["validation"]) >= 5


def test_roboflows_altered_copies_of_a_photo_go_together():
    names = [f"{letter}_jpg.rf.{copy}f.jpg" for letter in "abcdefgh" for copy in range(3)]
    assert sorted(Counter(name[0] for name in split(names, validation=0.25)["validation"]).values()) == [3, 3]


def test_a_name_to_hold_out_that_fits_two_photos_is_refused():
    with pytest.raises(InputError, match=r"`1` fits both a/1\.jpg and b/1\.jpg"):
        split(["a/1.jpg", "b/1.jpg"], holdout="1")


@pytest.mark.parametrize("holdout", ["last:3", "frame1?.jpg", "frame10, FRAME11.jpg,frame12.jpg"])
def test_holding_out(holdout):
    assert split(PHOTOS[::-1], holdout=holdout)["test"] == set(PHOTOS[-3:])


def test_holding_out_by_a_list(tmp_path):
    listed = write(tmp_path / "test.txt", '\ufeff# mine\r\n"b\\1.jpg"\r\n\r\n')
    assert split(["a/1.jpg", "b/1.jpg"], holdout=str(listed))["test"] == {"b/1.jpg"}


@pytest.mark.parametrize(
    ("holdout", "cause"),
    [
        ("last:x", "give a count"),
        ("last:13", "has 12 photos"),
        ("other.jpg", "matches no labelled photo"),
        ("nowhere.txt", "nowhere.txt: No such file"),
    ],
)
def test_a_bad_holdout(tmp_path, holdout, cause):
    assert cause in refusal(frames(tmp_path / "labels.json", PHOTOS), holdout=holdout)


def test_the_labels_own_validation_split_stands_and_wins_a_shared_photo(tmp_path):
    frames(tmp_path / "train.json", PHOTOS)
    frames(tmp_path / "val.json", PHOTOS[:2])
    dataset = load(tmp_path, validation=0.5)
    assert [person.image.name for person in dataset.people if person.split == "validation"] == PHOTOS[:2]
    assert (len(dataset.people), dataset.seeded_validation) == (12, False)


def test_the_same_labels_twice(tmp_path):
    with pytest.raises(InputError, match="Name only one"):
        load_labels([frames(tmp_path / "labels.json", PHOTOS), tmp_path])
