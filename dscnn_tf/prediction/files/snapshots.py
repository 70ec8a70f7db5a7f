"""A tracker as text, so that a resumed video gets the very tracks that an unbroken run would.

The text is compressed JSON and not a pickle, because it lies beside the output, where others may write.
Loading it only fills in the fields of the tracker's own classes, and calls none of their code.
"""

import base64
import io
import json
import zlib
from typing import Any

import numpy as np

from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.tracking.appearance import Scene, Stillness
from dscnn_tf.prediction.tracking.following import Following
from dscnn_tf.prediction.tracking.limbs import Limbs
from dscnn_tf.prediction.tracking.motion import Motion
from dscnn_tf.prediction.tracking.roster import Roster
from dscnn_tf.prediction.tracking.schedule import Schedule
from dscnn_tf.prediction.tracking.sides import Sides
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings

_FOLLOWING = (Tracker, TrackSettings, Following, Schedule, Scene, Roster, Track, Stillness, Candidate)
_CLASSES: dict[str, type] = {kind.__name__: kind for kind in (*_FOLLOWING, Sides, Limbs, Motion, Smoother)}


def save_tracker(tracker: Tracker) -> str:
    return base64.b64encode(zlib.compress(json.dumps(_encoded(tracker)).encode(), 1)).decode()


def load_tracker(text: str, predictor: Predictor) -> Tracker:
    """The tracker that was saved, with `predictor` in the place of its own."""

    def decoded(tagged: dict[str, Any]) -> Any:
        ((kind, content),) = tagged.items()
        if kind == "array":
            return np.lib.format.read_array(io.BytesIO(base64.b64decode(content)), allow_pickle=False)[()]
        if kind in ("tuple", "dict"):
            return tuple(content) if kind == "tuple" else dict(content)
        if kind == "predictor":
            return predictor
        made: Any = object.__new__(_CLASSES[kind])
        vars(made).update(content)
        return made

    return json.loads(zlib.decompress(base64.b64decode(text)), object_hook=decoded)


def _encoded(value: Any) -> Any:
    """What JSON has no exact form for becomes an object with one key, which names its kind."""
    if isinstance(value, np.ndarray | np.generic):
        np.save(array := io.BytesIO(), value, allow_pickle=False)
        return {"array": base64.b64encode(array.getvalue()).decode()}
    if isinstance(value, list):
        return list(map(_encoded, value))
    if isinstance(value, tuple):
        return {"tuple": _encoded(list(value))}
    if isinstance(value, dict):
        return {"dict": _encoded(list(map(list, value.items())))}
    if isinstance(value, Predictor):
        return {"predictor": None}
    if type(value) in _CLASSES.values():
        return {type(value).__name__: _encoded(vars(value))["dict"]}
    return value
