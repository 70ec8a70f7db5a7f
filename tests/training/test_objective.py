import numpy as np
import pytest
import tensorflow as tf

from dscnn_tf.geometry import centres, to_patch_frame
from dscnn_tf.records.pairs import UNKNOWN, label
from dscnn_tf.training import losses, objective
from dscnn_tf.training.recipe import Recipe, TrainingSettings
from dscnn_tf.voting import likelihoods
from dscnn_tf.windows import Grid


def test_detection_is_cross_entropy_over_the_labelled_joints():
    logits = tf.Variable(np.log([[[1, 2, 5], [1, 2, 5]]]), dtype=tf.float32)
    with tf.GradientTape() as tape:
        loss = losses.detection_loss(tf.constant([[[0, 1, 0], [1, 0, UNKNOWN]]]), logits)
    assert float(loss[0]) == pytest.approx(-(np.log(2 / 8) + np.log(1 / 3)) / 2)
    assert tape.gradient(loss, logits)[0, 1, 2] == 0


@pytest.mark.parametrize(("kind", "expected"), [("absolute", (0.1 + 0.2 + 0.4) / 2), ("squared", 0.05 / 2)])
def test_localisation_counts_every_joint_inside_or_only_the_nearest(kind, expected):
    class Network:
        input, output = (), ("offsets",)

    windows = np.array([[0, 0, 1, 1], [2, 2, 3, 3]], np.float32)
    labels = label(windows, np.array([[0.6, 0.3], [0.9, 0.5]]), np.zeros(2, bool))
    batch = {key: value[None] for key, value in labels.items()} | {"joints": None}
    recipe = Recipe.of(softmax="joints", localisation=kind)
    truth = tf.cast(objective.inputs_and_targets(batch, Network, recipe)[1]["offsets"], tf.float32)
    loss = losses.localisation_loss(losses.PENALTIES[kind], truth, tf.zeros((1, 2, 2, 2)))
    assert float(loss[0]) == pytest.approx(expected)


GRID = Grid((0.25,), 0.125, 0.5)
TRUTH = np.float32([[[0.5, 0.25, 1], [np.nan, np.nan, 1], [np.nan, np.nan, 0]]])  # In view, absent, unknown.


def test_training_finds_a_joint_in_view_denies_an_absent_one_and_ignores_an_unknown_one():
    logits = tf.Variable(tf.zeros((1, len(GRID.windows()), 4)))
    with tf.GradientTape() as tape:
        loss = losses.window_loss(GRID, TRUTH, logits)
    seen, absent, unknown = tape.gradient(loss, logits).numpy()[0, :, 1:].T
    np.testing.assert_allclose(centres(GRID.windows()[seen.argmin()]), [0.5, 0.25])
    assert seen.sum() < 0 < absent.min()
    assert not unknown.any()


def test_the_window_loss_is_the_cross_entropy_of_what_prediction_takes_for_likelihoods():
    logits = np.random.default_rng(0).normal(-3, 1, (1, len(GRID.windows()), 2)).astype(np.float32)
    out_of_view = 1 - likelihoods(logits, "windows").sum()
    assert float(losses.window_loss(GRID, TRUTH[:, 1:2], logits)[0]) == pytest.approx(
        -np.log(out_of_view), 1e-3
    )


def test_windows_that_point_at_the_joints_in_view_cost_nothing():
    offsets = np.nan_to_num(to_patch_frame(TRUTH[0, :, :2], GRID.windows()), nan=9)[None]
    costs = [losses.nearby_loss(GRID, losses.PENALTIES["absolute"], TRUTH, offsets + by) for by in (0, 0.3)]
    np.testing.assert_allclose(costs, [[0], [0.6 / 3]], atol=1e-6)


def test_the_trapezoid_rises_holds_and_falls():
    rates = objective.learning_rates(TrainingSettings(steps=2000, schedule="trapezoid", learning_rate=1))
    assert [float(rates(step)) for step in (49, 500, 1200, 1600)] == pytest.approx([0.5, 1, 1, 0.5])


def test_a_setting_of_the_papers_softmax_chooses_it():
    assert Recipe.of().network.softmax == "windows"
    assert Recipe.of(k=2).network.softmax == "joints"
    assert Recipe.of(k=2).fusion.window_sizes == (0.3, 0.5)
    assert Recipe.of().but(k=2).network.softmax == "windows"


def test_the_dense_loss_is_least_for_a_peak_at_the_joint():
    joints = np.array([[[2.5 / 4, 0.5 / 4], [np.nan, np.nan]]], np.float32)
    maps = np.zeros((1, 4, 4, 2), np.float32)
    assert float(losses.dense_loss(joints, maps)[0]) == pytest.approx(np.log(16) / 2)
    maps[0, 0, 2, 0] = 50
    assert float(losses.dense_loss(joints, maps)[0]) == pytest.approx(0, abs=1e-6)


def test_the_stepped_rate_falls_to_a_tenth_twice():
    rates = objective.learning_rates(TrainingSettings(steps=90, schedule="stepped"))
    assert [float(rates(step)) for step in (0, 29, 30, 89)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-5])


def test_a_recipe_survives_flattening():
    recipe = Recipe.of(architecture="paper", dropout=0.2)
    assert (recipe.network.backbone, recipe.network.dropout) == ("alexnet", 0.2)
    assert Recipe.of(**recipe.flat()) == recipe
