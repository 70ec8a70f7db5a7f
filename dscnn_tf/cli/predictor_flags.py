"""The flags that choose a predictor, which `predict` and `serve` share."""

from absl import flags

from dscnn_tf.prediction.detection.detector import MIN_SCORE
from dscnn_tf.prediction.predictor import Predictor


def define_predictor(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model", None, "An exported folder, or int8. Without it, the shipped model runs.", flag_values=values
    )
    flags.DEFINE_string(
        "detector",
        "auto",
        "DETR's weights, as a folder or a hub repository; auto for facebook/detr-resnet-50; "
        "none to take each whole image as one person.",
        flag_values=values,
    )
    flags.DEFINE_float(
        "min_score", MIN_SCORE, "The detector's least confidence in a person.", flag_values=values
    )


def load_predictor(values: flags.FlagValues) -> Predictor:
    return Predictor.load(values.model, values.detector, values.min_score)
