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
        "auto for the default detector; detr; DETR's weights in a folder or a hub repository; "
        "or none to take each whole image as one person.",
        flag_values=values,
    )
    flags.DEFINE_float(
        "min_score",
        None,
        "The least confidence at which a detection counts, instead of the detector's own (DETR's is 0.9).",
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
