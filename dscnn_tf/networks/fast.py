"""The `fast` network: each stem runs once for a person, and each window samples their features."""

import keras
from keras import layers, ops

from dscnn_tf.fusion.grid import Grid
from dscnn_tf.networks.backbones import ResNet
from dscnn_tf.networks.layers import Attend, Convolutions, Positions, Tensor, heads, residual
from dscnn_tf.networks.sampling import SampleGrid, SampleWindows
from dscnn_tf.networks.settings import NetworkSettings

_SAMPLES = 3  # Along each side of a window.
_PART_WIDTH, _BODY_WIDTH, _DEEP_WIDTH = 32, 64, 256


def score_windows(
    crop: Tensor, windows: Tensor | Grid, settings: NetworkSettings, joints: int, convolve: Convolutions
) -> dict[str, Tensor]:
    """The outputs for a standardised crop. `dense` (B, S/8, S/8, L) is for the auxiliary loss."""

    def sampled(features: Tensor) -> Tensor:
        if isinstance(windows, Grid):
            return SampleGrid(_SAMPLES, windows)(features)
        flat = layers.Reshape((-1, _SAMPLES**2 * features.shape[-1]))
        return flat(SampleWindows(_SAMPLES)(features, windows))

    def term(name: str, x: Tensor) -> Tensor:
        """F6 acts on a concatenation. As a sum of terms, each source keeps a scale of its own in int8."""
        return layers.Dense(settings.dense_width, name=f"f6_{name}")(x)

    shared = _shared_layers(crop, settings, convolve)(crop)
    terms, outputs = [], {}
    if settings.sources != "body":
        terms.append(term("part", sampled(_part_stem(shared, convolve)(shared))))
    if settings.sources != "part":
        features, whole = _body_stem(shared, settings, convolve)(shared)
        if isinstance(windows, Grid):
            windows_ = ops.convert_to_tensor(windows.windows()[None])
            place = _Place(settings.dense_width, windows_, name="f6_place")(whole)
        else:
            place = _Place(settings.dense_width, None, name="f6_place")(windows)
        terms += [term("body", sampled(features)), place, term("whole", whole)]
        outputs["dense"] = layers.Conv2D(joints, 1, dtype="float32", name="dense")(features)
    return outputs | heads(layers.ReLU(name="f6")(sum(terms[1:], terms[0])), joints)


class _Place(layers.Layer):
    """F6's term for where a window is in the body patch, which is what the paper's mask tells."""

    def __init__(self, width: int, constant: Tensor | None, name: str) -> None:
        super().__init__(autocast=False, name=name)
        self.constant = constant
        self.kernel = self.add_weight((4, width), name="kernel", autocast=False)

    def call(self, windows: Tensor) -> Tensor:
        centred = 4 * (windows if self.constant is None else self.constant) - 2
        return ops.cast(ops.matmul(centred, self.kernel), self.compute_dtype)


def _shared_layers(like: Tensor, settings: NetworkSettings, convolve: Convolutions) -> keras.Model:
    """The frozen ImageNet layers that both stems would otherwise compute, to stride 4."""
    crop = keras.Input(like.shape[1:], dtype=like.dtype)
    resnet = ResNet(settings.backbone, "shared", convolve)
    model = keras.Model(
        crop, resnet.stage(resnet.entry(crop), 1, slice(settings.shared_blocks)), name="shared"
    )
    model.trainable = False
    return model


def _part_stem(like: Tensor, convolve: Convolutions) -> keras.Model:
    """Local appearance, at stride 4."""
    shared = keras.Input(like.shape[1:], dtype=like.dtype)
    x = convolve(convolve(shared, "part_1", _PART_WIDTH), "part_2", _PART_WIDTH, 3)
    return keras.Model(shared, x, name="part_stem")


def _body_stem(like: Tensor, settings: NetworkSettings, convolve: Convolutions) -> keras.Model:
    """The holistic view: features at stride 8 that have seen the whole crop, and one vector (B, 1, C)."""
    shared = keras.Input(like.shape[1:], dtype=like.dtype)
    resnet = ResNet(settings.backbone, "body", convolve, settings.dropout)
    stages = [resnet.stage(shared, 1, slice(settings.shared_blocks, None))]
    for stage in range(2, settings.stages + 1):
        stages.append(resnet.stage(stages[-1], stage))

    x = convolve(stages[-1], "body_deep", _DEEP_WIDTH, relu=False)
    if settings.attention:
        x = Positions(name="body_positions")(x)
    for block in range(settings.attention):
        x = _attention_block(x, f"body_attention{block}", convolve, settings.dropout)
    whole = layers.Reshape((1, -1))(layers.GlobalAveragePooling2D()(x))

    for stage in range(settings.stages - 1, 1, -1):
        width = _BODY_WIDTH * 2
        above = layers.UpSampling2D(interpolation="bilinear")(
            convolve(x, f"body_down{stage}", width, relu=False)
        )
        beside = convolve(stages[stage - 1], f"body_across{stage}", width, relu=False)
        x = layers.ReLU()(layers.Add()([above, beside]))
    return keras.Model(shared, [convolve(x, "body_features", _BODY_WIDTH, 3), whole], name="body_stem")


def _attention_block(x: Tensor, name: str, convolve: Convolutions, dropout: float) -> Tensor:
    """A transformer block with batch normalisation, which folds away, in place of layer normalisation."""
    parts = [convolve(x, f"{name}_{part}", _DEEP_WIDTH, relu=False) for part in ("queries", "keys", "values")]
    mixed = Attend(name=f"{name}_attend")(*parts)
    x = residual(x, convolve(mixed, f"{name}_mix", _DEEP_WIDTH, relu=False, gain=0), dropout)
    wide = convolve(x, f"{name}_widen", 2 * _DEEP_WIDTH)
    return residual(x, convolve(wide, f"{name}_narrow", _DEEP_WIDTH, relu=False, gain=0), dropout)
