"""Writing a SavedModel, and reading one back."""

from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from dscnn_tf.backend import quiet
from dscnn_tf.errors import InputError


def open_savedmodel(folder: Path) -> Any:
    """The loaded object. Its signatures work only while it lives."""
    try:
        # It has no variables, and seeking them takes the path for a pattern, which fails on brackets.
        options = tf.saved_model.LoadOptions(experimental_skip_checkpoint=True)
        return tf.saved_model.load(str(folder), options=options)
    except (OSError, ValueError, IndexError, DecodeError, tf.errors.OpError) as error:
        raise InputError(
            f"{folder}: its SavedModel is damaged ({type(error).__name__}). Export it again."
        ) from error


def stored_weights(folder: Path) -> dict[str, Any]:
    """A SavedModel's weights as training had them, but for the kernels' rounding to half precision."""
    model = open_savedmodel(folder)
    return {name: value.numpy() for name, value in model.signatures["weights"]().items()}


def write_savedmodel(module: tf.Module, signatures: dict[str, Any], folder: Path) -> None:
    with quiet():
        tf.saved_model.save(
            module, str(folder), signatures, tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        )
