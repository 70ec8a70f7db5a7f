"""The `fast` network: each stem runs once for a person, and each window samples their features."""

import keras
from keras import layers, ops

from dscnn_tf.networks.backbones import ResNet
from dscnn_tf.networks.layers import Attend, Convolutions, Positions, Tensor, heads, residual
from dscnn_tf.networks.sampling import ConvolvedDense, SampleGrid, SampleWindows
from dscnn_tf.networks.settings import NetworkSettings
from dscnn_tf.windows import Grid

_SAMPLES = 3  # Along each side of a window.
_PART_WIDTH, _BODY_WIDTH, _DEEP_WIDTH = 32, 64, 256


def score_windows(
    crop: Tensor, windows: Tensor | Grid, settings: NetworkSettings, joints: int, convolve: Convolutions
) -> dict[str, Tensor]:
    """The outputs for a standardised crop. `dense` (B, H/8, W/8, L) is for the auxiliary loss."""

    def term(name: str, x: Tensor) -> Tensor:
        """F6 acts on a concatenation. As a sum of terms, each source keeps a scale of its own in int8."""
        return layers.Dense(settings.dense_width, name=f"f6_{name}")(x)

    def sampled_term(name: str, features: Tensor) -> Tensor:
        if not isinstance(windows, Grid):
            flat = layers.Reshape((-1, _SAMPLES**2 * features.shape[-1]))
            return term(name, flat(SampleWindows(_SAMPLES)(features, windows)))
        if ConvolvedDense.suits(windows, _SAMPLES, features):
            return ConvolvedDense(_SAMPLES, settings.dense_width, name=f"f6_{name}")(features)
        return term(name, SampleGrid(_SAMPLES, windows)(features))

    zoomed = settings.part_zoom > 1
    # Halving by interpolation is average pooling, for which LiteRT has no quick int8 kernel.
    body = layers.Resizing(crop.shape[1] // 2, crop.shape[2] // 2)(crop) if zoomed else crop
    shared = _shared_layers(body, settings, convolve)(body)
    terms, outputs = [], {}
    if settings.sources != "body":
        stem, source = (_sharp_part_stem, crop) if zoomed else (_part_stem, shared)
        terms.append(sampled_term("part", stem(source, convolve)(source)))
    if settings.sources != "part":
        features, whole = _body_stem(shared, settings, convolve)(shared)
        if isinstance(windows, Grid):
            windows_ = ops.convert_to_tensor(windows.windows()[None])
            place = _Place(settings.dense_width, windows_, name="f6_place")(whole)
        else:
            place = _Place(settings.dense_width, None, name="f6_place")(windows)
        terms += [sampled_term("body", features), place, term("whole", whole)]
        if settings.softmax == "joints":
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
    """Frozen ImageNet layers, to stride 4. Both stems start with them, unless the part stem is zoomed."""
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


def _sharp_part_stem(like: Tensor, convolve: Convolutions) -> keras.Model:
    """Local appearance from the crop at twice the body stem's resolution, with the same cells at its end."""
    crop = keras.Input(like.shape[1:], dtype=like.dtype)
    x = convolve(crop, "sharp_1", _PART_WIDTH // 2, 4, stride=4)
    x = convolve(convolve(x, "sharp_2", _PART_WIDTH, 3, stride=2), "sharp_3", _PART_WIDTH, 3)
    x = convolve(x, "sharp_4", _BODY_WIDTH, 3, stride=2, gain=0.25)
    return keras.Model(crop, x, name="part_stem")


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
