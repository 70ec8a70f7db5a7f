"""A SavedModel in TensorFlow."""

import weakref
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.backend import start_tensorflow
from dscnn_tf.errors import InputError
from dscnn_tf.extras import require_extra
from dscnn_tf.geometry import Array
from dscnn_tf.progress import progress
from dscnn_tf.spec import ModelSpec

_OPEN = weakref.WeakValueDictionary[tuple[int, ...], Any]()  # A pose model and its detector share one file.


class Runtime:
    def __init__(self, folder: Path, spec: ModelSpec) -> None:
        self._model, self._extent, self._chunks = open_savedmodel(folder), spec.grid.extent, spec.chunks

    def __call__(self, crops: Array) -> dict[str, Array]:
        stages = self._model.signatures
        if self._chunks == 1:
            scored = stages["score"](crops=crops, chunk=np.int32(0))
        else:
            people = list(map(self._in_chunks, crops))
            scored = {name: np.concatenate([one[name] for one in people]) for name in people[0]}
        fused = stages["fuse"](**scored, boxes=np.tile(np.pad(self._extent, (2, 0)), (len(crops), 1)))
        found = {name: np.asarray(value) for name, value in (scored | fused).items()}
        return found | {"joints": found["joints"] / self._extent}

    def _in_chunks(self, crop: Array) -> dict[str, Array]:
        """One person, a chunk of windows at a time, so that a slow network shows progress."""
        chunks = progress(range(self._chunks), desc="windows", unit="chunk", leave=False)
        parts = [self._model.signatures["score"](crops=crop[None], chunk=np.int32(n)) for n in chunks]
        return {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}


class DetectorRuntime:
    def __init__(self, folder: Path) -> None:
        self._model = open_savedmodel(folder)

    def __call__(self, image: Array) -> Array:
        return np.asarray(self._model.signatures["cells"](image=image)["cells"])


def open_savedmodel(folder: Path) -> Any:
    """The loaded object. Its signatures work only while it lives."""
    require_extra("train", "a SavedModel")
    start_tensorflow()
    import tensorflow as tf
    from google.protobuf.message import DecodeError

    try:
        # It has no variables, and seeking them takes the path for a pattern, which fails on brackets.
        options = tf.saved_model.LoadOptions(experimental_skip_checkpoint=True)
        status = (folder / "saved_model.pb").stat()
        key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
        model = _OPEN.get(key) or tf.saved_model.load(str(folder), options=options)
        return _OPEN.setdefault(key, model)
    except (OSError, ValueError, IndexError, DecodeError, tf.errors.OpError) as error:
        raise InputError(
            f"{folder}: its SavedModel is damaged ({type(error).__name__}). Export it again."
        ) from error
