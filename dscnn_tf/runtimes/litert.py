"""An int8 model in LiteRT, which needs no TensorFlow."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf import cores
from dscnn_tf.backend import quiet
from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

FILE, DETECTOR_FILE = "model.tflite", "detector.tflite"
_THREADS = min(2, cores.COUNT)  # More gain little on networks as small as these.
# Two looks at wide and tall photos of the two usual proportions. Workers keep half, to spare memory.
_SHAPES, _WORKERS_SHAPES = 8, 4
_Run = Callable[..., dict[str, Array]]


class Runtime:
    def __init__(self, folder: Path, _: ModelSpec) -> None:
        self._run = _Interpreters(folder / FILE, "crop")

    def __call__(self, crops: Array) -> dict[str, Array]:
        found = [self._run(crop[None]) for crop in crops]
        return {name: np.concatenate([one[name] for one in found]) for name in found[0]}


class DetectorRuntime:
    def __init__(self, folder: Path) -> None:
        self._run = _Interpreters(folder / DETECTOR_FILE, "image")

    def __call__(self, image: Array) -> Array:
        return self._run(image)["cells"]


class _Interpreters:
    """Each worker has interpreters of its own, with one thread. All other callers take turns at one set.

    An interpreter takes nearly as long to change its input's shape as to run, so each shape has one.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._name, self._lock, self._own = name, threading.Lock(), dict[int, dict[Hashable, _Run]]()
        try:
            self._model = path.read_bytes()  # Later interpreters must not find the file replaced.
            with quiet():  # The process's first interpreter announces itself.
                self._shared: dict[Hashable, _Run] = {None: self._open(_THREADS)}
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: missing or damaged. Export it again.") from error

    def __call__(self, pixels: Array) -> dict[str, Array]:
        if cores.in_worker():
            return self._run(self._own.setdefault(threading.get_ident(), {}), pixels, 1, _WORKERS_SHAPES)
        with self._lock:
            return self._run(self._shared, pixels, _THREADS, _SHAPES)

    def _run(
        self, by_shape: dict[Hashable, _Run], pixels: Array, threads: int, most: int
    ) -> dict[str, Array]:
        run = by_shape.pop(pixels.shape, None) or by_shape.pop(None, None)
        if not run:  # The first is the longest unused.
            run = by_shape.pop(next(iter(by_shape))) if len(by_shape) == most else self._open(threads)
        by_shape[pixels.shape] = run
        return run(**{self._name: pixels})

    def _open(self, threads: int) -> _Run:
        interpreter = Interpreter(model_content=self._model, num_threads=threads)
        interpreter.allocate_tensors()
        return interpreter.get_signature_runner()
