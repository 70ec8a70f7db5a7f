"""The settings of the windows and their fusion, which an export may change."""

from dataclasses import dataclass

from dscnn_tf.errors import require
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class FusionSettings(Settings):
    window_sizes: tuple[float, ...] = setting(
        (0,), "The sliding windows' sides, in d(J); 0 for 24 pixels, which `fast` scores quickest.", low=0
    )
    stride: float = setting(
        8.0, "The windows' stride, in pixels of the crop for `fast` and of an LSP photo for `paper`.", low=1
    )
    k: int = setting(
        3, "--softmax=joints: a window votes only for its k likeliest joints (section 7).", low=1
    )
    lambda_h: float = setting(
        0.9, "--softmax=joints: how near a voting window comes to the heatmap's peak (Eq. 14).", low=0, high=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for size in self.window_sizes:
            require(size == 0 or size >= 0.05, f"--window_sizes={size}: must be at least 0.05.")
