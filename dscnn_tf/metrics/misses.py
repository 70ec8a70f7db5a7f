"""What went wrong with the joints that PCK does not count as found."""

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.metrics.pck import relative_errors


def misses_by_kind(
    predicted: Array, truth: Array, reference: Array, mirrored: Array, threshold: float = 0.2
) -> dict[str, float]:
    """The percentage of labelled joints that each kind of miss takes. With PCK they add up to 100.

    A miss is `swapped` if it found the joint's mirror image (`mirrored`, (L,)), or else `near` within twice
    the threshold and `far` beyond. It is `absent` if nothing was predicted.
    """
    errors = relative_errors(predicted, truth, reference)
    swapped = (errors > threshold) & (relative_errors(predicted, truth[:, mirrored], reference) <= threshold)
    elsewhere = (errors > threshold) & np.isfinite(errors) & ~swapped
    kinds = {
        "swapped": swapped,
        "near": elsewhere & (errors <= 2 * threshold),
        "far": elsewhere & (errors > 2 * threshold),
        "absent": np.isinf(errors),
    }
    count = np.count_nonzero(~np.isnan(errors)) or np.nan
    return {kind: float(100 * np.count_nonzero(chosen) / count) for kind, chosen in kinds.items()}
