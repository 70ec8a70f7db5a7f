"""A tracker as text, so that a resumed video gets the very tracks that an unbroken run would.

The text is a pickle, but one that can hold only arrays and this package's plain classes. Loading it runs no
code that the text chooses.
"""

import base64
import dataclasses
import io
import pickle
import sys
import zlib
from typing import Any

import numpy as np

from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.tracking.tracker import Tracker


def save_tracker(tracker: Tracker) -> str:
    class Saver(pickle.Pickler):
        def persistent_id(self, value: Any) -> bytes | None:
            if isinstance(value, np.ndarray | np.generic):
                np.save(array := io.BytesIO(), value, allow_pickle=False)
                return array.getvalue()
            return b"" if isinstance(value, Predictor) else None

    Saver(content := io.BytesIO()).dump(tracker)
    return base64.b64encode(zlib.compress(content.getvalue(), 1)).decode()


def load_tracker(text: str, predictor: Predictor) -> Tracker:
    """The tracker that was saved, with `predictor` in the place of its own."""

    class Loader(pickle.Unpickler):
        def persistent_load(self, saved: bytes) -> Any:
            return np.load(io.BytesIO(saved), allow_pickle=False)[()] if saved else predictor

        def find_class(self, module: str, name: str) -> type:
            found = vars(sys.modules.get(module, sys)).get(name)
            if isinstance(found, type) and found.__module__.startswith("dscnn_tf."):
                plain = dataclasses.is_dataclass(found)
                if plain or found.__module__.startswith("dscnn_tf.prediction.tracking."):
                    return found
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a tracker")

    return Loader(io.BytesIO(zlib.decompress(base64.b64decode(text)))).load()
