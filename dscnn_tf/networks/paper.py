"""The `paper` network (sections 4 and 6): both stems run once for each patch pair."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from dscnn_tf.networks.backbones import ResNet, alexnet
from dscnn_tf.networks.layers import Convolutions, Tensor, heads
from dscnn_tf.networks.sampling import SampleWindows
from dscnn_tf.networks.settings import NetworkSettings


def score_windows(
    crop: Tensor, windows: Tensor, settings: NetworkSettings, joints: int, convolve: Convolutions
) -> dict[str, Tensor]:
    """The outputs for a standardised crop."""
    features = []
    if settings.sources != "body":
        patches = SampleWindows(settings.patch_size, name="part_patches")(crop, windows)
        features.append(_EachPatch(_stem("part", 3, settings, convolve), name="part_features")(patches))
    if settings.sources != "part":
        patches = _MaskedBodies(settings.patch_size, name="body_patches")(crop, windows)
        features.append(_EachPatch(_stem("body", 4, settings, convolve), name="body_features")(patches))
    f6 = layers.Dense(settings.dense_width, "relu", name="f6")(ops.concatenate(features, axis=-1))
    return heads(f6, joints, settings.dropout)


def _stem(name: str, channels: int, settings: NetworkSettings, convolve: Convolutions) -> keras.Model:
    patch = keras.Input((settings.patch_size, settings.patch_size, channels))
    if settings.backbone == "alexnet":
        x = alexnet(patch, name)
    else:
        resnet = ResNet(settings.backbone, name, convolve)
        x = resnet.entry(patch)
        for stage in range(1, settings.stages + 1):
            x = resnet.stage(x, stage)
    return keras.Model(patch, layers.Flatten()(x), name=f"{name}_stem")


class _MaskedBodies(layers.Layer):
    """For each window, the body patch with the window's binary mask as a fourth channel, (B, K, n, n, 4)."""

    def __init__(self, size: int, name: str) -> None:
        super().__init__(autocast=False, name=name)
        self.size, self.resize = size, SampleWindows(size)

    def call(self, crop: Tensor, windows: Tensor) -> Tensor:
        body = self.resize(crop, ops.zeros_like(windows[:, :1]) + np.array([0, 0, 1, 1], np.float32))
        pixels = (np.arange(self.size, dtype=np.float32) + 0.5) / self.size
        within = (windows[..., :2, None] <= pixels) & (windows[..., 2:, None] > pixels)
        mask = ops.cast(within[:, :, 1, :, None, None] & within[:, :, 0, None, :, None], body.dtype)
        return ops.concatenate([body + ops.zeros_like(mask), mask], axis=-1)

    def compute_output_shape(self, crop_shape: Any, windows_shape: Any) -> Any:
        return (*windows_shape[:2], self.size, self.size, 4)


class _EachPatch(layers.Layer):
    """Runs a stem on all patches (B, K, n, n, C) as one batch."""

    def __init__(self, stem: keras.Model, name: str) -> None:
        super().__init__(name=name)
        self.stem = stem

    def call(self, patches: Tensor, training: bool = False) -> Tensor:
        features = self.stem(ops.reshape(patches, (-1, *patches.shape[2:])), training=training)
        return ops.reshape(features, (ops.shape(patches)[0], -1, features.shape[-1]))

    def compute_output_shape(self, shape: Any) -> Any:
        return (*shape[:2], self.stem.output_shape[-1])
