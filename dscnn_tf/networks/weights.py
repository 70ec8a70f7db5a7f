"""A network's weights by name, as `LAYER/WEIGHT`: the form in which they are stored and carried over."""

import re
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors.numpy
from keras import ops

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array
from dscnn_tf.names import match_joints
from dscnn_tf.networks.layers import EPSILON, for_centred
from dscnn_tf.skeleton import Skeleton

Weights = dict[str, Any]
_TORCH_NAMES = {
    "kernel": "weight",
    "bias": "bias",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}
_TORCH_NORMS = {  # From a convolution's name to that of its batch normalisation.
    r"conv(\d)": r"bn\1",
    r"\.0": ".1",
    "conv_stem": "bn1",
    r"(\d)\.conv": r"\1.bn1",
    r"\.conv": ".bn",
}


def name_of(variable: keras.Variable) -> str:
    return "/".join(variable.path.split("/")[-2:])


def get_weights(network: keras.Model) -> Weights:
    return {name_of(variable): variable.numpy() for variable in network.weights}


def set_weights(network: keras.Model, weights: Weights) -> None:
    for variable in network.weights:
        variable.assign(np.asarray(weights[name_of(variable)], variable.dtype))


def read_tensors(path: Path) -> dict[str, Array]:
    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error}).") from error


def fold(weights: Weights, centred: bool = False) -> Weights:
    """The same function with each batch normalisation moved into its convolution.

    For a `centred` network, the scaling of the pixels moves into the convolutions that read them.
    """
    folded = {name: value for name, value in weights.items() if "_norm/" not in name}
    for layer in (name.removesuffix("_norm/gamma") for name in weights if name.endswith("_norm/gamma")):
        scale = weights[f"{layer}_norm/gamma"] * ops.rsqrt(weights[f"{layer}_norm/moving_variance"] + EPSILON)
        kernel = weights[f"{layer}/kernel"]  # A depthwise one has its channels in its third axis.
        folded[f"{layer}/kernel"] = kernel * ops.reshape(scale, (-1, kernel.shape[-1]))
        folded[f"{layer}/bias"] = weights[f"{layer}_norm/beta"] - weights[f"{layer}_norm/moving_mean"] * scale
        if centred and kernel.shape[2] == 3:
            names = f"{layer}/kernel", f"{layer}/bias"
            folded |= zip(names, for_centred(*map(folded.get, names)), strict=True)
    return folded


def load_imagenet(network: keras.Model, path: Path) -> None:
    """Starts the stems from a classifier in timm's or torchvision's layout. A mask's channel stays random."""
    tensors = read_tensors(path)
    for variable in network.weights:
        layer, kind = name_of(variable).split("/")
        if "." not in layer:
            continue
        source = layer.split(".", 1)[1]
        for ours, theirs in _TORCH_NORMS.items():
            source = re.sub(f"{ours}_norm$", theirs, source)
        key = f"{source}.{_TORCH_NAMES[kind]}"
        require(key in tensors, f"{path}: has no `{key}`. Does it match --backbone?")
        value = tensors[key].transpose(2, 3, 1, 0) if tensors[key].ndim == 4 else tensors[key]
        if value.shape[2:3] == (1,):  # Depthwise.
            value = value.swapaxes(2, 3)
        elif value.shape[2:3] == (3,):
            value = np.concatenate([value, variable.numpy()[:, :, 3:]], axis=2)
        require(
            value.shape == tuple(variable.shape),
            f"{path}: `{key}` has the shape {tensors[key].shape}. Does it match --backbone?",
        )
        variable.assign(value.astype(variable.dtype))


def carry_over(network: keras.Model, skeleton: Skeleton, weights: Weights, trained_on: Skeleton) -> list[str]:
    """Starts from another network's weights, and returns the joints that the two share: their heads stay.

    A layer that the other lacks, or has in another shape, keeps its random weights.
    """
    pairs = list(match_joints(skeleton.joints, trained_on.joints).items())
    columns = {
        "dense": pairs,
        "detection": [(0, 0), *((new + 1, old + 1) for new, old in pairs)],
        "localisation": [(2 * new + axis, 2 * old + axis) for new, old in pairs for axis in (0, 1)],
    }
    merged = get_weights(network)
    for name in merged.keys() & weights.keys():
        layer, value, known = name.split("/")[0], merged[name], weights[name]
        if layer in columns:
            for new, old in columns[layer]:
                value[..., new] = known[..., old]
        elif known.shape == value.shape:
            merged[name] = known
        elif name.endswith("/table"):  # The crop has another size.
            merged[name] = ops.image.resize(known.astype(np.float32), value.shape[:2])
    set_weights(network, merged)
    return [skeleton.joints[new] for new, _ in pairs]
