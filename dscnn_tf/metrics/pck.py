"""The share of joints found within a fraction of d(J): PCK, which the paper calls PDJ (section 8)."""

import numpy as np

from dscnn_tf.geometry import Array, labelled

AUC_THRESHOLDS = np.arange(21) / 100


def distances(predicted: Array, truth: Array) -> Array:
    """Errors in pixels, (N, L): NaN for a joint with no label, infinite for one with no prediction."""
    errors = np.linalg.norm(np.asarray(predicted, np.float64) - truth, axis=-1)
    return np.where(labelled(truth), np.where(labelled(predicted), errors, np.inf), np.nan)


def relative_errors(predicted: Array, truth: Array, reference: Array) -> Array:
    """`distances` over each person's reference length (N,); NaN for a person who has none."""
    return distances(predicted, truth) / np.where(reference > 0, reference, np.nan)[:, None]


def percent_within(errors: Array, threshold: float) -> float:
    """The percentage of the errors, NaN aside, that are at most the threshold; NaN if there are none."""
    count = np.count_nonzero(~np.isnan(errors))
    return float(100 * np.count_nonzero(errors <= threshold) / count) if count else float("nan")


def pck(predicted: Array, truth: Array, reference: Array, threshold: float = 0.2) -> float:
    """The percentage of labelled joints (N, L, 2) that lie within `threshold` times `reference` (N,)."""
    return percent_within(relative_errors(predicted, truth, reference), threshold)


def curve(errors: Array, thresholds: Array = AUC_THRESHOLDS) -> Array:
    """PCK of `relative_errors` at each threshold (Figures 5 and 6)."""
    return np.array([percent_within(errors, threshold) for threshold in thresholds])


def auc(errors: Array) -> float:
    """The mean height of the PCK curve from 0 to 0.2, by trapezoids, in percent."""
    return float(np.trapezoid(curve(errors), AUC_THRESHOLDS) / AUC_THRESHOLDS[-1])
