"""What shapes a network."""

from dataclasses import dataclass

from dscnn_tf.cells import STRIDES
from dscnn_tf.errors import require
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.geometry import Size
from dscnn_tf.settings import Settings, setting
from dscnn_tf.windows import Grid

_LSP_SIDE = 170  # The median long side of an LSP photo, in pixels.
_QUICK_WINDOW = (
    24  # Pixels: three cells of the stems' features, so that scoring all windows is a convolution.
)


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
    crop_size: int = setting(160, "The height of a person's crop, in pixels.", low=32, high=1024)
    crop_width: int = setting(0, "`fast`: the crop's width, in pixels; 0 for a square.", low=0, high=1024)
    part_zoom: int = setting(
        2, "`fast`: the part stem sees the crop at this many times the body stem's resolution.", low=1, high=2
    )
    softmax: str = setting(
        "windows",
        "Whether each joint chooses among all windows and being out of view, or each window chooses among "
        "the joints (Eq. 6).",
        of=("windows", "joints"),
    )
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
            for name in ("crop_size", "crop_width"):
                require(
                    getattr(self, name) % 32 == 0,
                    f"--{name}={getattr(self, name)}: must be a multiple of 32.",
                )
            return
        for name, only in (("crop_width", 0), ("part_zoom", 1), ("softmax", "joints")):
            require(
                getattr(self, name) == only, f"--{name}={getattr(self, name)}: needs --architecture=fast."
            )
        if self.backbone == "alexnet":
            require(self.patch_size >= 63, f"--patch_size={self.patch_size}: AlexNet needs at least 63.")

    @property
    def input_size(self) -> Size:
        """Of the crop that the network takes, which is the part stem's."""
        return (self.crop_width or self.crop_size) * self.part_zoom, self.crop_size * self.part_zoom

    def grid(self, fusion: FusionSettings, reference_ratio: float) -> Grid:
        """The sliding windows for subjects whose d(J) is usually that share of the crop's height."""
        height = self.crop_size if self.architecture == "fast" else _LSP_SIDE
        sides = tuple(size * reference_ratio or _QUICK_WINDOW / height for size in fusion.window_sizes)
        return Grid(sides, fusion.stride / height, self.input_size[0] / self.input_size[1])


@dataclass(frozen=True)
class DetectorSettings(Settings):
    detector_size: int = setting(
        0,
        "--task=detector: the long side to which an image is scaled, in pixels; 0 suits the subjects' size.",
        low=0,
        high=2048,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.detector_size % STRIDES[-1] == 0,
            f"--detector_size={self.detector_size}: must be a multiple of {STRIDES[-1]}.",
        )
