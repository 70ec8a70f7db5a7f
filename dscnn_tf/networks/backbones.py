"""ResNet, AlexNet and MobileNet. A layer named `STEM.NAME` starts from the ImageNet weights of NAME."""

from dataclasses import dataclass

import keras
from keras import layers

from dscnn_tf.networks.layers import Convolutions, Tensor, residual

_DEPTHS = {"resnet18": (2, 2, 2, 2), "resnet34": (3, 4, 6, 3), "resnet50": (3, 4, 6, 3)}
MOBILENET = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# Its stages at strides 16 and 32: their width, and each block's two depthwise kernels (or 0) and expansion.
_BOTTLENECKS = (
    (96, ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4))),
    (128, ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4))),
)


@dataclass(frozen=True)
class ResNet:
    backbone: str
    stem: str
    convolve: Convolutions
    dropout: float = 0

    def depth(self, stage: int) -> int:
        return _DEPTHS[self.backbone][stage - 1]

    def entry(self, x: Tensor) -> Tensor:
        """The layers before the first stage, to stride 4."""
        x = self.convolve(x, f"{self.stem}.conv1", 64, 7, stride=2)
        return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))

    def stage(self, x: Tensor, stage: int, blocks: slice = slice(None)) -> Tensor:
        for block in range(self.depth(stage))[blocks]:
            x = self._block(
                x, f"{self.stem}.layer{stage}.{block}", 32 << stage, 2 if stage > 1 > block else 1
            )
        return x

    def _block(self, x: Tensor, name: str, width: int, stride: int) -> Tensor:
        if self.backbone == "resnet50":
            change = self.convolve(
                self.convolve(x, f"{name}.conv1", width), f"{name}.conv2", width, 3, stride
            )
            change = self.convolve(change, f"{name}.conv3", 4 * width, relu=False, gain=0)
        else:
            change = self.convolve(x, f"{name}.conv1", width, 3, stride)
            change = self.convolve(change, f"{name}.conv2", width, 3, relu=False, gain=0)
        if x.shape[1:] != change.shape[1:]:
            x = self.convolve(x, f"{name}.downsample.0", change.shape[-1], stride=stride, relu=False)
        return layers.ReLU()(residual(x, change, self.dropout))


def alexnet(x: Tensor, stem: str) -> Tensor:
    """Five convolutions, with pooling after the first, second and fifth, in torchvision's widths."""
    for index, filters, size, stride in (
        (0, 64, 11, 4),
        (3, 192, 5, 1),
        (6, 384, 3, 1),
        (8, 256, 3, 1),
        (10, 256, 3, 1),
    ):
        x = layers.ZeroPadding2D(min(size // 2, 2))(x)
        name = f"{stem}.features.{index}"
        x = layers.Conv2D(
            filters, size, stride, activation="relu", kernel_initializer="he_normal", name=name
        )(x)
        if index in (0, 3, 10):
            x = layers.MaxPooling2D(3, 2)(x)
    return x


def mobilenet(x: Tensor, stem: str, convolve: Convolutions) -> list[Tensor]:
    """The features of MobileNetV4-Conv-S (Qin et al., 2024) at strides 8, 16 and 32. To 4, it is frozen."""
    pixels = keras.Input(x.shape[1:], dtype=x.dtype)
    entry = convolve(convolve(pixels, f"{stem}.conv_stem", 32, 3, 2), f"{stem}.blocks.0.0.conv", 32, 3, 2)
    frozen = keras.Model(pixels, convolve(entry, f"{stem}.blocks.0.1.conv", 32), name="entry")
    frozen.trainable = False
    x = convolve(convolve(frozen(x), f"{stem}.blocks.1.0.conv", 96, 3, 2), f"{stem}.blocks.1.1.conv", 64)
    stages = [x]
    for stage, (width, blocks) in enumerate(_BOTTLENECKS, 2):
        for block, (first, second, expansion) in enumerate(blocks):
            name = f"{stem}.blocks.{stage}.{block}"
            change = convolve(x, f"{name}.dw_start.conv", None, first, relu=False) if first else x
            change = convolve(change, f"{name}.pw_exp.conv", expansion * x.shape[-1])
            if second:
                change = convolve(change, f"{name}.dw_mid.conv", None, second, 1 if block else 2)
            change = convolve(change, f"{name}.pw_proj.conv", width, relu=False)
            x = residual(x, change, 0) if block else change
        stages.append(x)
    return [*stages[:-1], convolve(x, f"{stem}.blocks.4.0.conv", 960)]
