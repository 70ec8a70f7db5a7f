import numpy as np
import pytest
import tensorflow as tf

from dscnn_tf.records.pairs import UNKNOWN, label
from dscnn_tf.training import objective
from dscnn_tf.training.recipe import Recipe, TrainingSettings


def test_detection_is_cross_entropy_over_the_labelled_joints():
    logits = tf.Variable(np.log([[[1, 2, 5], [1, 2, 5]]]), dtype=tf.float32)
    with tf.GradientTape() as tape:
        loss = objective.detection_loss(tf.constant([[[0, 1, 0], [1, 0, UNKNOWN]]]), logits)
    assert float(loss[0]) == pytest.approx(-(np.log(2 / 8) + np.log(1 / 3)) / 2)
    assert tape.gradient(loss, logits)[0, 1, 2] == 0


@pytest.mark.parametrize(
    ("kind", "loss", "expected"),
    [
        ("absolute", objective.absolute_loss, (0.1 + 0.2 + 0.4) / 2),
        ("squared", objective.squared_loss, 0.05 / 2),
    ],
)
def test_localisation_counts_every_joint_inside_or_only_the_nearest(kind, loss, expected):
    class Network:
        input, output = (), ("offsets",)

    windows = np.array([[0, 0, 1, 1], [2, 2, 3, 3]], np.float32)
    labels = label(windows, np.array([[0.6, 0.3], [0.9, 0.5]]), np.zeros(2, bool))
    batch = {key: value[None] for key, value in labels.items()}
    truth = objective.inputs_and_targets(batch, Network, TrainingSettings(localisation=kind))[1]["offsets"]
    assert float(loss(truth, tf.zeros((1, 2, 2, 2)))[0]) == pytest.approx(expected)


def test_the_dense_loss_is_least_for_a_peak_at_the_joint():
    joints = np.array([[[2.5 / 4, 0.5 / 4], [np.nan, np.nan]]], np.float32)
    maps = np.zeros((1, 4, 4, 2), np.float32)
    assert float(objective.dense_loss(joints, maps)[0]) == pytest.approx(np.log(16) / 2)
    maps[0, 0, 2, 0] = 50
    assert float(objective.dense_loss(joints, maps)[0]) == pytest.approx(0, abs=1e-6)


def test_the_stepped_rate_falls_to_a_tenth_twice():
    rates = objective.learning_rates(TrainingSettings(steps=90, schedule="stepped"))
    assert [float(rates(step)) for step in (0, 29, 30, 89)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-5])


def test_a_recipe_survives_flattening():
    recipe = Recipe.of(architecture="paper", dropout=0.2)
    assert (recipe.network.backbone, recipe.network.dropout) == ("alexnet", 0.2)
    assert Recipe.of(**recipe.flat()) == recipe
