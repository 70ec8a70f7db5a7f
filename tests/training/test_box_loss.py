import numpy as np
import pytest
import tensorflow as tf

from dscnn_tf.cells import cell_table
from dscnn_tf.geometry import squares
from dscnn_tf.records.mosaics import IGNORED, SUBJECT
from dscnn_tf.training.box_loss import box_loss

TABLE = cell_table(96, 64)
BOX = [16.0, 8, 56, 48]
INSIDE = ((TABLE[:, :2] > BOX[:2]) & (TABLE[:, :2] < BOX[2:])).all(axis=-1)


def slopes(rows, boxes=None):
    """The loss, and its gradient for each cell's logit and box, where every cell gives a score of 0.05."""
    boxes = squares(TABLE[:, :2], 4 * TABLE[:, 2]) if boxes is None else np.tile(boxes, (len(TABLE), 1))
    cells = tf.constant(np.column_stack([np.full(len(TABLE), -3), boxes, TABLE])[None], tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(cells)
        loss = box_loss(tf.constant([[*rows, [0] * 5]], tf.float32), cells)
    gradient = tape.gradient(loss, cells)[0].numpy()
    assert np.isfinite(gradient).all()
    return float(loss), gradient[:, 0], gradient[:, 1:5]


def test_only_a_few_cells_within_a_subject_learn_to_find_it():
    _, scores, boxes = slopes([[*BOX, SUBJECT]])
    assert (scores < 0).any()
    assert (scores[~INSIDE] > 0).all()
    assert not boxes[~INSIDE].any()
    assert 1 <= boxes.any(axis=-1).sum() < INSIDE.sum() / 2


def test_a_subject_between_the_cells_centres_still_gets_one():
    assert slopes([[14.5, 14.5, 17.5, 17.5, SUBJECT]])[2].any()


def test_a_box_that_is_too_far_right_is_pulled_left():
    boxes = slopes([[*BOX, SUBJECT]], np.add(BOX, [6, 0, 6, 0]))[2].sum(axis=0)
    assert boxes[0] > 0
    assert boxes[2] > 0


def test_a_crowd_teaches_nothing_and_a_photo_of_nobody_lowers_every_score():
    _, scores, boxes = slopes([[*BOX, IGNORED]])
    assert ((scores == 0) == INSIDE).all()
    assert not boxes.any()
    loss, scores, _ = slopes([])
    assert (scores > 0).all()
    assert loss == pytest.approx(len(TABLE) * np.log1p(np.exp(-3)), rel=1e-4)
