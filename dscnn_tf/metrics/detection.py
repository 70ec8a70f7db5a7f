"""Average precision of joint detection (Table 2)."""

import numpy as np

from dscnn_tf.geometry import Array


def average_precision(scores: Array, positive: Array) -> float:
    """The precision at each positive's score, averaged, in percent; NaN without a positive.

    `scores` and `positive` are (M,). Equal scores pass a threshold together, so their order does not matter.
    """
    scores = np.asarray(scores)
    found = np.sort(scores[np.asarray(positive, bool)])
    if not len(found):
        return float("nan")
    right = len(found) - np.searchsorted(found, found)
    passed = len(scores) - np.searchsorted(np.sort(scores), found)
    return float(100 * np.mean(right / passed))
