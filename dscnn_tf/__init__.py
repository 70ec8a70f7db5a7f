"""2D pose estimation with the Dual-Source CNN (Fan et al., CVPR 2015)."""

import importlib
from typing import TYPE_CHECKING, Any

from dscnn_tf.errors import InputError

if TYPE_CHECKING:
    from dscnn_tf.prediction.pose import Pose
    from dscnn_tf.prediction.predictor import Predictor
    from dscnn_tf.prediction.results import Result, draw
    from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings

__version__ = "0.4.0"
__all__ = ["InputError", "Pose", "Predictor", "Result", "TrackSettings", "Tracker", "draw"]

_MODULES = {
    "Pose": "pose",
    "Predictor": "predictor",
    "Result": "results",
    "TrackSettings": "tracking.tracker",
    "Tracker": "tracking.tracker",
    "draw": "results",
}


def __getattr__(name: str) -> Any:
    """Imports the public names on first use, so that `dscnn --help` loads no numerical library."""
    if name in _MODULES:
        return getattr(importlib.import_module(f"dscnn_tf.prediction.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
