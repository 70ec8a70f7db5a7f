"""How patch pairs and mosaics are drawn from the records."""

from dataclasses import dataclass

from dscnn_tf.errors import require
from dscnn_tf.geometry import PATCH_SCALE
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class AugmentationSettings(Settings):
    repeat: tuple[float, ...] = setting(
        (1,), "How often a pass visits each data set of the records; once if not listed.", low=0, high=100
    )
    mirror: bool = setting(True, "Mirror half the people, if the skeleton has left and right joints.")
    tumble: float = setting(
        0.15, "The share of people turned by any angle at all; for a detector, by quarters.", low=0, high=1
    )
    colour: float = setting(1.0, "The strength of changes in colour and sharpness.", low=0, high=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(all(times % 1 == 0 for times in self.repeat), "--repeat: must be whole numbers.")

    def visits(self, source: int) -> int:
        return int(self.repeat[source]) if source < len(self.repeat) else 1


@dataclass(frozen=True)
class PairSettings(AugmentationSettings):
    windows: int = setting(
        192, "--softmax=joints: part patches for each person in a batch.", low=1, high=4096
    )
    proposals: float = setting(
        0.25, "--softmax=joints: the share of part patches that are proposals (Eq. 3).", low=0, high=1
    )
    body_proposals: bool = setting(False, "Take body patches from the proposals (Eq. 4) where there are any.")
    rotation: float = setting(25.0, "The usual rotation's standard deviation, in degrees.", low=0, high=180)
    stand_up: float = setting(
        0.0,
        "The share of people first turned upright by quarters, as prediction's second pass is.",
        low=0,
        high=1,
    )
    cut_off: float = setting(0.3, "The share of people cut off by the frame or by scenery.", low=0, high=1)
    boxed: float = setting(0.0, "The share of cut-off people with padding all around them.", low=0, high=1)
    occluders: float = setting(0.5, "The share of people with bits of others pasted on.", low=0, high=1)
    patch_scale: float = setting(
        PATCH_SCALE, "A body patch's size over its tight box's. Training varies it.", low=1, high=2
    )
    empty: float = setting(
        0.0, "The share of a batch that shows nobody, so that a false box scores low.", low=0, high=0.5
    )
