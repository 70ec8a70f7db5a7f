"""How labels are read and split. Light to import, as it makes flags."""

from dataclasses import dataclass

from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class LabelOptions(Settings):
    validation: float = setting(
        0.05,
        "The share of the training photos to validate on, where the labels have no validation split.",
        low=0,
        high=1,
    )
    holdout: str = setting(
        "",
        "Photos to test on, never to train on: `last:N`, names or globs with commas between, or a text file "
        "with one a line.",
    )
    split_seed: int = setting(0, "The seed of the validation split.")
    skeleton: str = setting("", "A JSON or YAML file that overrides the labels' skeleton.")
    framing: str = setting(
        "auto",
        "How a subject is found: by the person detector, or as the one subject of a frame.",
        of=("auto", "person", "frame"),
    )
    category: str = setting("", "The one COCO category, YOLO class or SLEAP skeleton to read. Default: all.")
    orientation: str = setting(
        "auto",
        "Whether EXIF-rotated photos were labelled as a viewer shows them, or as their pixels are stored.",
        of=("auto", "shown", "stored"),
    )
