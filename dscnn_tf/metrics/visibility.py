"""Whether joints' scores tell those that are in view from those that are not."""

import numpy as np

from dscnn_tf.geometry import Array


def percent_reported(reported: Array, among: Array) -> float:
    """The percentage of the entries `among` that were `reported`, both bool; NaN if there are none."""
    count = np.count_nonzero(among)
    return float(100 * np.count_nonzero(reported & among) / count) if count else float("nan")


def joint_visibility(reported: Array, visible: Array, absent: Array) -> dict[str, float]:
    """How often joints that are out of view were reported, and visible ones. All are (N, L) bool."""
    return {
        "out_of_view_reported": percent_reported(reported, absent),
        "visible_reported": percent_reported(reported, visible),
        "out_of_view_joints": int(absent.sum()),
        "visible_joints": int(visible.sum()),
    }


def leg_visibility(reported: Array, visible: Array, absent: Array) -> dict[str, float]:
    """How many people with no knee or ankle in view got one, beside the visible ones that were reported.

    All are (N, 4) bool, for the knees and ankles.
    """
    legless = np.asarray(absent.all(axis=1))
    return {
        "invented": percent_reported(np.asarray(reported.any(axis=1)), legless),
        "visible_reported": percent_reported(reported, visible),
        "subjects_without_legs": int(legless.sum()),
        "visible_joints": int(visible.sum()),
    }
