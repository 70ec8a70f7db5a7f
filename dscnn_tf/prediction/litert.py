"""Running an exported int8 model, without TensorFlow."""

import os
import threading
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf import geometry
from dscnn_tf.backend import quiet
from dscnn_tf.errors import InputError
from dscnn_tf.export.info import LITERT_FILE, ModelInfo
from dscnn_tf.fusion.vote import Votes, elect
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.crops import crop

_THREADS = 2


class LiteModel:
    def __init__(self, folder: Path, info: ModelInfo) -> None:
        self.info = info
        self._mirror, self._windows = info.mirror(), info.grid().windows()
        self._lock = threading.Lock()  # An interpreter has one set of buffers.
        file, threads = folder / LITERT_FILE, min(_THREADS, os.cpu_count() or 1)
        try:
            with quiet():
                interpreter = Interpreter(str(file), num_threads=threads)
                interpreter.allocate_tensors()
        except ValueError as error:
            raise InputError(f"{file}: missing or damaged. Export it again.") from error
        self._run = interpreter.get_signature_runner()

    def __call__(self, image: Image, boxes: Array) -> tuple[Array, Array]:
        squares = geometry.squared(np.asarray(boxes, np.float32))
        found = [self._pose(crop(image, square, self.info.recipe.network.crop_size)) for square in squares]
        joints, scores = map(np.stack, zip(*found, strict=True))
        return geometry.from_patch_frame(joints - 0.5, squares), scores

    def _pose(self, pixels: Image) -> tuple[Array, Array]:
        first = self._look(pixels)
        if not (self._mirror and self._mirror.wanted(first["scores"])):
            return first["joints"], first["scores"]
        second = self._votes(self._look(cv2.flip(pixels, 1))).mirrored(self._mirror.partners)
        return elect([self._votes(first), second], self._mirror.reference)

    def _look(self, pixels: Array) -> dict[str, Array]:
        with self._lock:
            found = self._run(crop=pixels[None])
        return {name: value[0] for name, value in found.items()}

    def _votes(self, look: dict[str, Array]) -> Votes:
        return Votes.of(look["logits"], look["offsets"], self._windows)
