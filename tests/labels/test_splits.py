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


def split(names, **options):
    people = [nobody(Path(name), 14, "train") for name in names]
    (dataset,) = assign_splits([Dataset(Path(), "coco", LSP, "person", people)], LabelOptions(**options))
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


def test_the_draw_is_the_same_in_every_release():
    assert split(PHOTOS, validation=0.25)["validation"] == DRAWN
    assert split(PHOTOS, validation=0.25, split_seed=1)["validation"] != DRAWN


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
