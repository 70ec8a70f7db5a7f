import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.voting import Votes, Voting, likelihoods
from dscnn_tf.windows import Grid

PARTNERS = np.array([1, 0, 2])  # Left, right and middle.
GRID = Grid((0.2,), 0.1)


def elect(passes, reference, softmax="joints"):
    return Voting(GRID, softmax, reference).elect(passes)


def votes(*each):
    """One joint's votes, each (x, y, likelihood)."""
    return Votes(np.float32(each)[None, :, :2], np.float32(each)[None, :, 2])


def test_a_place_that_both_passes_back_beats_each_pass_favourite():
    passes = [votes((0.1, 0.1, 0.5), (0.5, 0.5, 0.4)), votes((0.9, 0.9, 0.6), (0.5, 0.5, 0.3))]
    joints, scores = elect(passes, 0.3)
    np.testing.assert_allclose(joints, [[0.5, 0.5]], atol=1e-6)
    np.testing.assert_allclose(scores, [(0.4 * 0.4 + 0.3 * 0.3) / 0.7], atol=1e-6)


def test_near_votes_are_averaged_and_far_ones_ignored():
    passes = [votes((0.5, 0.5, 0.8), (0.9, 0.5, 0.7)), votes((0.51, 0.5, 0.8), (0.1, 0.5, 0.7))]
    joints, _ = elect(passes, 0.3)
    np.testing.assert_allclose(joints, [[0.505, 0.5]], atol=2e-4)


def test_a_pass_that_backs_another_place_costs_the_winner_no_score():
    _, scores = elect([votes((0.2, 0.5, 0.8)), votes((0.8, 0.5, 0.3))], 0.3)
    np.testing.assert_allclose(scores, [0.8], atol=1e-6)


def test_a_joint_that_no_window_sees_has_a_place_and_no_score():
    joints, scores = elect([votes((0.2, 0.3, 0))], 0.3)
    np.testing.assert_allclose(joints, [[0.2, 0.3]], atol=1e-6)
    assert scores[0] < 1e-6


def test_a_window_votes_for_the_place_that_its_offset_names():
    windows = GRID.windows()
    logits, offsets = np.zeros((len(windows), 3), np.float32), np.zeros((len(windows), 2, 2), np.float32)
    logits[:, 0], logits[0, 1], logits[-1, 2] = 3, 9, 9
    offsets[0, 0] = 0.25, -0.25
    joints, scores = elect([Voting(GRID, "joints", 0.1).votes(logits, offsets)], 0.1)
    np.testing.assert_allclose(joints, [[0.15, 0.05], [0.9, 0.9]], atol=1e-4)
    assert (scores > 0.99).all()


@given(st.integers(0, 2**32 - 1))
def test_mirrored_votes_elect_the_mirrored_pose(seed):
    rng = np.random.default_rng(seed)
    one, other = (Votes(rng.random((3, 5, 2)), rng.random((3, 5))) for _ in range(2))
    joints, scores = elect([one, other], 1)
    found, found_scores = elect([Voting(GRID, "joints", 1).unflipped(v, PARTNERS) for v in (other, one)], 1)
    np.testing.assert_allclose(found[PARTNERS] * (-1, 1) + (1, 0), joints, atol=1e-6)
    np.testing.assert_allclose(found_scores[PARTNERS], scores, atol=1e-6)


def test_a_score_is_the_chance_of_the_winning_place():
    passes = [
        votes((0.2, 0.5, 0.4), (0.2, 0.5, 0.2), (0.8, 0.5, 0.3)),
        votes((0.2, 0.5, 0.2), (0.8, 0.5, 0.1)),
    ]
    np.testing.assert_allclose(elect(passes, 0.3, "windows")[1], [(0.6 + 0.2) / 2], atol=1e-6)


def test_a_joint_that_is_surely_out_of_view_needs_no_flip_test():
    voting, logits = Voting(GRID, "windows", 0.3), np.zeros((len(GRID.windows()), 2), np.float32)
    for odds, sureness in (-20, 1), (20, 0):  # Nowhere, and then surely somewhere but anywhere.
        logits[:, 1] = odds
        scores = voting.elect([voting.votes(logits, np.zeros((len(logits), 1, 2), np.float32))])[1]
        np.testing.assert_allclose(voting.sureness(logits, scores), sureness, atol=0.03)


@given(st.integers(0, 2**32 - 1), st.floats(-200, 200))
def test_the_chance_of_being_in_view_does_not_depend_on_the_number_of_windows(seed, shift):
    logits = np.random.default_rng(seed).normal(0, 3, (20, 3)).astype(np.float32) + np.float32([shift, 0, 0])
    coarse, fine = (likelihoods(x, "windows").sum(axis=-1) for x in (logits, logits.repeat(4, axis=0)))
    np.testing.assert_allclose(fine, coarse, atol=1e-4)
    assert ((coarse >= 0) & (coarse <= 1 + 1e-5)).all()
