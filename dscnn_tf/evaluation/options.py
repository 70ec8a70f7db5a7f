"""Which people an evaluation scores, and how a model meets them. Light to import, as it makes flags."""

from dataclasses import dataclass

from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class EvaluationOptions(Settings):
    split: str = setting(
        "auto",
        "Whom to score. By default the test split, or else the validation split, or else all.",
        of=("auto", "train", "validation", "test", "all"),
    )
    limit: int = setting(0, "Score only the split's first so many photos.", low=0)
    patches: str = setting(
        "auto",
        "Where a model's body patches come from. By default the whole photo for LSP, the labels for LSP "
        "extended and FLIC, and otherwise as in `dscnn predict`.",
        of=("auto", "whole", "labels", "detector"),
    )
    overwrite: bool = setting(False, "Replace an earlier evaluation in the output folder.")
