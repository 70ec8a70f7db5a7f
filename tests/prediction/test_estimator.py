import dataclasses
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import geometry
from dscnn_tf.prediction.estimator import Estimator
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.spec import SHIPPED, ModelSpec, find_model
from dscnn_tf.windows import Grid

GRID = Grid((0.25,), 0.125, 0.5)
SKELETON = Skeleton(("left", "right"), flip_pairs=((0, 1),))
SPEC = ModelSpec("fake", SKELETON, "person", 0, (48, 96), GRID, "windows", 0.3, len(GRID.windows()), 0, False)


def photo(*points):
    """Black, with a white spot at each point."""
    image = np.zeros((200, 300, 3), np.uint8)
    for x, y in points:
        image[y - 3 : y + 3, x - 3 : x + 3] = 255
    return image


class Spots:
    """A runtime for which `left` is the white in a crop's left half, and `right` that in its right half."""

    def __init__(self, sureness=20):
        self.crops, self.sureness = [], sureness

    def __call__(self, crops):
        self.crops += list(crops)
        windows = GRID.windows()
        logits = np.full((len(crops), len(windows), 3), -40, np.float32)
        offsets = np.zeros((len(crops), len(windows), 2, 2), np.float32)
        logits[..., 0] = 0
        for n, crop in enumerate(crops):
            shares = (np.argwhere(crop[..., 2] > 127)[:, ::-1] + 0.5) / SPEC.size
            for joint, half in enumerate((shares[shares[:, 0] < 0.5], shares[shares[:, 0] > 0.5])):
                if len(half):
                    offsets[n, :, joint] = geometry.to_patch_frame(half.mean(0, keepdims=True), windows)[:, 0]
                    logits[n, :2, joint + 1] = self.sureness
        voting = SPEC.voting()
        joints, scores = voting.elect([voting.votes(logits, offsets)])
        return {"logits": logits, "offsets": offsets, "joints": joints, "scores": scores}


def estimator(runtime=None, **changes):
    return Estimator(dataclasses.replace(SPEC, **changes), runtime or Spots(), Path())


@pytest.mark.parametrize("second_look", [0, 1])
@given(st.integers(100, 140), st.integers(70, 130), st.integers(45, 70))
def test_joints_and_votes_are_in_the_images_pixels(second_look, x, y, half):
    spots = [(x, y), (165, 90)]
    patches = [
        [150 - 60, 100 - half, 150 + 60, 100 + half]
    ] * 9  # Wider than the crop, and more than a batch.
    for pose in estimator(second_look=second_look)(photo(*spots), patches):
        np.testing.assert_allclose(pose.joints, spots, atol=1.5)
        likeliest = pose.votes.places[[0, 1], pose.votes.likelihoods.argmax(axis=-1)]
        np.testing.assert_allclose(likeliest, spots, atol=1.5)
        assert pose.scores.min() > 0.9


@pytest.mark.parametrize(("masked", "seen"), [(False, True), (True, False)])
def test_only_a_model_that_expects_it_has_the_neighbour_hidden(masked, seen):
    (pose,) = estimator(masked=masked).detected(
        photo((145, 100), (185, 100)), np.float32([[135, 20, 165, 180]])
    )
    assert pose.scores[0] > 0.9
    assert (pose.scores[1] > 0.3) == seen


def test_nobody_takes_no_pass():
    runtime = Spots()
    assert estimator(runtime).detected(photo(), np.zeros((0, 4), np.float32)) == []
    assert not runtime.crops


def test_a_version_1_savedmodel_averages_passes_that_agree_and_otherwise_takes_the_surer():
    passes = iter(
        [
            ([[0.2, 0.5], [0.8, 0.5]], [0.9, 0.3]),
            ([[0.4, 0.9], [0.76, 0.52]], [0.7, 0.5]),  # In the mirror, so the first is `right`.
        ]
    )

    def runtime(crops):
        joints, scores = next(passes)
        return Spots()(crops) | {"joints": np.float32([joints]), "scores": np.float32([scores])}

    (pose,) = estimator(runtime, second_look=1, merges_poses=True)(photo(), [[0, 0, 50, 100]])
    np.testing.assert_allclose(pose.joints, [[11, 51], [30, 90]], atol=1e-4)
    np.testing.assert_allclose(pose.scores, [0.7, 0.7], atol=1e-6)


def test_a_spec_is_read_whatever_the_recipe_holds(tmp_path):
    SPEC.write(tmp_path, {"recipe": {"an_augmentation_of_the_future": 1}})
    assert ModelSpec.read(tmp_path) == SPEC


def test_a_folder_named_savedmodel_wins_over_the_shipped_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (find_model(None), find_model("savedmodel")) == (SHIPPED / "int8", SHIPPED / "savedmodel")
    (tmp_path / "savedmodel").mkdir()
    assert find_model("savedmodel") == Path("savedmodel")


@pytest.mark.parametrize("scale", [1.05, 1.5])
def test_a_tight_box_is_enlarged_as_the_model_says(scale):
    runtime = Spots()
    model = Estimator(dataclasses.replace(SPEC, patch_scale=scale), runtime, Path())
    image = np.zeros((200, 300, 3), np.uint8)
    image[60:140, 130:170] = 255
    model.detected(image, np.float32([[130, 60, 170, 140]]))
    assert runtime.crops[0].mean() / 255 == pytest.approx(scale**-2, abs=0.01)
