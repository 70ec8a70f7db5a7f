"""Which people an evaluation scores, and how a model meets them. Light to import, as it makes flags."""

from dataclasses import dataclass

from dscnn_tf.errors import require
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
        "Where a model's body patches come from; `labels` means true boxes. By default the whole photo for "
        "LSP, the labels for LSP extended and FLIC, and otherwise both the detector and true boxes.",
        of=("auto", "whole", "labels", "detector"),
    )
    rotate: int = setting(
        0, "Turn each photo anticlockwise by so many degrees before the model sees it.", low=0, high=270
    )
    include_trained: bool = setting(False, "Also score the photos that trained the model.")
    overwrite: bool = setting(False, "Replace an earlier evaluation in the output folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.rotate % 90 == 0, f"--rotate={self.rotate}: must be 0, 90, 180 or 270.")
