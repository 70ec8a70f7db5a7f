"""From runs to an exported model, which is checked against the trained networks before it appears."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from dscnn_tf import provenance
from dscnn_tf.artifacts import new_folder
from dscnn_tf.backend import quiet
from dscnn_tf.errors import require
from dscnn_tf.export import detector as detectors
from dscnn_tf.export import graph
from dscnn_tf.export import pose as poses
from dscnn_tf.export.litert import to_litert
from dscnn_tf.export.tracing import traced, traced_detector
from dscnn_tf.geometry import Array, Size, whole_image
from dscnn_tf.media.crops import crop
from dscnn_tf.networks.weights import Weights
from dscnn_tf.runtimes import litert
from dscnn_tf.spec import MODEL_FILES, DetectorSpec, ModelSpec
from dscnn_tf.training.runs import Checkpoint, DetectorRun, Run
from dscnn_tf.training.sources import Source

_CHECKED = 8  # Crops, or images.
_TOLERANCE, _INT8_TOLERANCE = 0.02, 0.1


@dataclass(frozen=True)
class Trained[R: Run | DetectorRun]:
    run: R
    weights: Weights
    step: int
    records: Path  # Only LiteRT reads them.
    photos: frozenset[str] | None  # The digests of those that trained it, if known.
    int8: Path | None = None  # A LiteRT file that was already made of it.

    @staticmethod
    def read(run: R, folder: Path, records: Path | None = None) -> Trained[R]:
        checkpoint, photos = Checkpoint.read(folder), provenance.training_photos(folder)
        return Trained(
            run, checkpoint.result, checkpoint.step, records or (folder / run.records).resolve(), photos
        )

    @staticmethod
    def shipped(kind: type[R], records: Path | None = None) -> Trained[R]:
        source = Source("shipped", kind)
        run, photos = source.run(), provenance.training_photos(source.folder)
        return Trained(run, source.weights(), source.step(), records or source.folder, photos)

    def described(self) -> dict[str, Any]:
        recipe = self.run.recipe.flat()
        for name in ("start", "imagenet"):  # A model is passed around; the folders it came from are private.
            recipe[name] = Path(recipe[name]).name
        subject = self.run.subject.to_json()
        return {"task": self.run.recipe.TASK, "subject": subject, "recipe": recipe, "step": self.step}


def export(
    pose: Trained[Run] | None,
    detector: Trained[DetectorRun] | None,
    output: Path,
    form: str,
    overwrite: bool = False,
    second_look: float = 0,
) -> float:
    """Writes a pose model, a detector or both, and returns how far they stray from the networks.

    A float model of people takes the shipped detector, unless it is given one, so that it needs nothing else.
    """
    spec = poses.spec_of(pose.run, form, second_look) if pose else None
    given = [part for part in (pose, detector) if part]
    if pose and detector:
        require(
            pose.run.subject.framing == detector.run.subject.framing,
            "--detector_run: one of the two runs is of people, and the other is not. Train both on the same "
            "records.",
        )
    for part in given if form == "litert" else ():
        require(
            part.int8 or part.records.is_dir(),
            f"{part.records}: no such folder. int8 is calibrated on the run's records: pass --records.",
        )
    with new_folder(output, MODEL_FILES, overwrite) as folder:
        if spec and not detector and spec.framing == "person" and form != "litert":
            given.append(detector := Trained.shipped(DetectorRun))
        model = _Model(
            folder,
            (pose, spec) if pose and spec else None,
            (detector, detector.run.spec(form)) if detector else None,
        )
        difference = model.write_int8() if form == "litert" else model.write_float(form)
        require(
            difference <= (_INT8_TOLERANCE if form == "litert" else _TOLERANCE),
            f"{output}: not written, since it differs from the trained network by {difference:.0%}.",
        )
        model.describe()
        if lists := [part.photos for part in given if part.photos is not None]:
            unknown = [provenance.INCOMPLETE] * (len(lists) < len(given))
            provenance.write_training_photos(folder / "assets", frozenset(unknown).union(*lists))
    return difference


@dataclass(frozen=True)
class _Model:
    folder: Path
    pose: tuple[Trained[Run], ModelSpec] | None
    detector: tuple[Trained[DetectorRun], DetectorSpec] | None

    def describe(self) -> None:
        for part in (self.pose, self.detector):
            if part:
                part[1].write(self.folder, part[0].described())

    def write_int8(self) -> float:
        crops = images = np.zeros(0)
        if self.pose:
            pose, spec = self.pose
            crops = _blotches(spec.size) if pose.int8 else poses.calibration_crops(spec, pose.records)
            made = (
                pose.int8.read_bytes()
                if pose.int8
                else to_litert(traced(pose.run, pose.weights, 1, centred=True), crops)
            )
            (self.folder / litert.FILE).write_bytes(made)
        if self.detector:
            detector, _ = self.detector
            images = detectors.calibration_images(detector.run, detector.records)
            module = traced_detector(detector.run, detector.weights, centred=True)
            (self.folder / litert.DETECTOR_FILE).write_bytes(to_litert(module, images))
        return self._difference(crops[:_CHECKED], images[:_CHECKED])

    def write_float(self, form: str) -> float:
        if form == "onnx":
            self._write_onnx()
        else:
            self._write_savedmodel()
        return self._difference(_blotches(self.pose[1].size if self.pose else (1, 1)), _blotches((160, 128)))

    def _write_onnx(self) -> None:
        from dscnn_tf.export.onnx import to_onnx  # These two need the `onnx` extra.
        from dscnn_tf.runtimes import onnx

        if self.pose:
            module = traced(self.pose[0].run, _rounded(self.pose[0].weights), None)
            (self.folder / onnx.FILE).write_bytes(to_onnx(module))
        if self.detector:
            module = traced_detector(self.detector[0].run, _rounded(self.detector[0].weights))
            (self.folder / onnx.DETECTOR_FILE).write_bytes(to_onnx(module))

    def _write_savedmodel(self) -> None:
        functions, detecting = {}, None
        if self.detector:
            functions = graph.detector_functions(self.detector[0].run, self.detector[0].weights)
            detecting = self.detector[1], functions
        if self.pose:
            pose, spec = self.pose
            functions = functions | graph.pose_functions(pose.run, spec, pose.weights, detecting)
        signatures = {name: function.get_concrete_function() for name, function in functions.items()}
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        with quiet():
            tf.saved_model.save(tf.Module(), str(self.folder), signatures, options)

    def _difference(self, crops: Array, images: Array) -> float:
        errors = []
        if self.pose:
            pose, spec = self.pose
            errors.append(poses.difference(pose.run, spec, pose.weights, self.folder, crops))
        if self.detector:
            detector, found = self.detector
            errors.append(detectors.difference(detector.run, detector.weights, self.folder, found, images))
        return float(np.max(errors))


def _rounded(weights: Weights) -> Weights:
    """ONNX gets the SavedModel's very kernels, or a close choice could tip otherwise."""
    return {name: value.astype(np.float32) for name, value in graph.halved(weights).items()}


def _blotches(size: Size) -> Array:
    blotches = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    return crop(blotches, whole_image(blotches), size)[None]
