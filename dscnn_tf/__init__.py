"""2D pose estimation with the Dual-Source CNN (Fan et al., CVPR 2015)."""

from typing import TYPE_CHECKING, Any

from dscnn_tf.errors import InputError

if TYPE_CHECKING:
    from dscnn_tf.prediction.pose import Pose
    from dscnn_tf.prediction.predictor import Predictor

__version__ = "0.3.0"
__all__ = ["InputError", "Pose", "Predictor"]


def __getattr__(name: str) -> Any:
    """Imports the public classes on first use, so that `dscnn --help` loads no numerical library."""
    if name in __all__:
        from dscnn_tf.prediction import pose, predictor

        return {"Pose": pose.Pose, "Predictor": predictor.Predictor}[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
