"""The flags that choose a predictor, which the commands that predict share."""

from absl import flags

from dscnn_tf.prediction.predictor import Predictor


def define_predictor(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model", None, "int8 (the default), savedmodel, or an exported folder.", flag_values=values
    )
    flags.DEFINE_string(
        "detector",
        "auto",
        "auto for the model's own detector, or for people the shipped one; detr; a folder with an exported "
        "detector or DETR's weights; or none to take each whole image as one subject.",
        flag_values=values,
    )
    flags.DEFINE_float(
        "min_score",
        None,
        "The least confidence at which a detection counts, instead of the detector's own.",
        flag_values=values,
    )
    flags.DEFINE_string(
        "joints",
        "all",
        "The joints to report: all of the model's, coco's 17 or lsp's 14.",
        flag_values=values,
    )


def load_predictor(values: flags.FlagValues) -> Predictor:
    return Predictor.load(values.model, values.detector, values.min_score, values.joints.lower())
