"""What shapes a network."""

from dataclasses import dataclass

from dscnn_tf.errors import require
from dscnn_tf.fusion.grid import FusionSettings, Grid
from dscnn_tf.settings import Settings, setting

_LSP_SIDE = 170  # The median long side of an LSP photo, in pixels.


@dataclass(frozen=True)
class NetworkSettings(Settings):
    architecture: str = setting(
        "fast", "Whether the stems run once for a person, or once for each window.", of=("fast", "paper")
    )
    sources: str = setting("both", "The stems to use.", of=("both", "part", "body"))
    backbone: str = setting(
        "resnet34", "The stems' ImageNet network.", of=("resnet18", "resnet34", "resnet50", "alexnet")
    )
    stages: int = setting(3, "How many of a ResNet's four stages a stem has.", low=2, high=4)
    crop_size: int = setting(160, "The side of a person's crop, in pixels.", low=32, high=1024)
    patch_size: int = setting(227, "`paper`: the side of each stem's input, in pixels.", low=32, high=512)
    shared_blocks: int = setting(3, "`fast`: the most frozen ResNet blocks that the stems share.", low=0)
    attention: int = setting(3, "`fast`: attention blocks at the end of the body stem.", low=0, high=24)
    dense_width: int = setting(256, "Units in each of the dense layers F6 and F7.", low=1, high=8192)
    dropout: float = setting(
        0.1, "The rate of dropping the body stem's blocks (`fast`), or units of F6 and F7.", low=0, high=0.9
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.architecture == "fast":
            require(self.backbone != "alexnet", "--backbone=alexnet: needs --architecture=paper.")
            require(self.crop_size % 32 == 0, f"--crop_size={self.crop_size}: must be a multiple of 32.")
        elif self.backbone == "alexnet":
            require(self.patch_size >= 63, f"--patch_size={self.patch_size}: AlexNet needs at least 63.")

    def grid(self, fusion: FusionSettings, reference_ratio: float) -> Grid:
        """The sliding windows for subjects whose d(J) is usually that share of the crop."""
        side = self.crop_size if self.architecture == "fast" else _LSP_SIDE
        return Grid(tuple(size * reference_ratio for size in fusion.window_sizes), fusion.stride / side)
