import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from dscnn_tf.fusion.fuse import as_pixels, fuse, heatmaps
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.windows import Grid

SIZE, SIDE = (18, 24), 24  # Pixels. The grid's windows have whole-pixel edges at this size.
GRID = Grid((4 / SIDE, 8 / SIDE), 2 / SIDE, 0.75)


def literal(likelihoods, offsets, settings):
    """Equations 9 to 15, a window and a joint at a time."""
    boxes = np.round(GRID.windows() * np.tile(SIZE, 2)).astype(int)
    heat, joints = np.zeros((offsets.shape[1], *SIZE[::-1])), []
    for i, own in enumerate(heat, 1):
        for (x0, y0, x1, y1), row in zip(boxes, likelihoods, strict=True):
            if all(row[i] > row[j] for j in range(len(row)) if j != i):
                own[y0:y1, x0:x1] += row[i] / ((x1 - x0) * (y1 - y0))
        chosen = [
            p
            for p, (x0, y0, x1, y1) in enumerate(boxes)
            if likelihoods[p, 0] < likelihoods[p, i]
            and likelihoods[p, i] in sorted(likelihoods[p, 1:])[-settings.k :]
            and own[y0:y1, x0:x1].max() > settings.lambda_h * own.max()
        ] or [likelihoods[:, i].argmax()]
        places = [
            (boxes[p, :2] + boxes[p, 2:]) / 2 + offsets[p, i - 1] * (boxes[p, 2:] - boxes[p, :2])
            for p in chosen
        ]
        joints.append(np.average(places, axis=0, weights=likelihoods[chosen, i]))
    return heat, np.array(joints)


@given(
    st.integers(0, 999),
    st.integers(2, 6),
    st.integers(1, 4),
    st.sampled_from([0.5, 0.9]),
    st.sampled_from([0, 3, 7]),
)
def test_fusion_follows_the_equations(seed, joints, k, lambda_h, background):
    rng, count = np.random.default_rng(seed), len(GRID.windows())
    logits = rng.normal(0, 2, (1, count, joints + 1)).astype(np.float32)
    logits[..., 0] += background
    offsets = rng.uniform(-0.5, 0.5, (1, count, joints, 2)).astype(np.float32)
    settings = FusionSettings(k=k, lambda_h=lambda_h)
    heat, expected = literal(softmax(logits[0], -1), offsets[0], settings)

    found = as_pixels(heatmaps(logits, GRID, "joints")[0], GRID, SIZE)
    np.testing.assert_allclose(found / np.prod(SIZE), heat, atol=1e-5)
    np.testing.assert_allclose(fuse(logits, offsets, GRID, settings)[0][0] * SIZE, expected, atol=1e-3)


def test_a_joint_that_no_window_sees_is_finite_and_scores_low():
    logits = np.zeros((1, len(GRID.windows()), 3), np.float32)
    logits[..., 0] = 500
    joints, scores = fuse(logits, np.zeros((*logits.shape[:2], 2, 2), np.float32), GRID, FusionSettings())
    assert np.isfinite(joints).all()
    assert np.max(scores) < 1e-6


@given(st.floats(0.05, 1.5), st.floats(0.01, 0.3))
def test_windows_are_centred_in_the_crop(side, stride):
    windows = Grid((side,), stride).windows()
    assert -1e-6 <= windows.min() <= stride / 2 + 1e-6
    assert windows.min() + windows.max() == pytest.approx(1, abs=1e-5)
