"""From labels, and a model or files of predictions, to a folder of figures."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dscnn_tf.artifacts import check_free, new_folder
from dscnn_tf.errors import require, writing
from dscnn_tf.evaluation import report
from dscnn_tf.evaluation.detection_files import NOBODY, detections_by_photo, write_detections
from dscnn_tf.evaluation.detector import score_detector
from dscnn_tf.evaluation.inference import (
    PROTOCOLS,
    Inference,
    choose_protocols,
    run_inference,
    with_detections,
)
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.evaluation.prediction_files import read_predictions
from dscnn_tf.evaluation.predictions import JointOrder, Predictions
from dscnn_tf.evaluation.subset import Subset, default_split, select
from dscnn_tf.evaluation.unseen import Digests, select_unseen
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.prediction.predictor import Predictor


@dataclass(frozen=True)
class Model:
    name: str
    predictor: Predictor
    training_photos: Digests


def check_output(output: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuses a folder whose replacement would lose anything but an earlier evaluation."""
    check_free(output, report.FILES, overwrite)
    for path in inputs:
        require(
            not path.resolve().is_relative_to(output.resolve()),
            f"{output}: holds the input {path}. Name another folder for --output.",
        )


def evaluate_files(dataset: Dataset, files: Sequence[Path], output: Path, options: EvaluationOptions) -> str:
    """Writes a report on the first file, with the others beside it, and returns its summary."""
    subset = select(
        dataset, default_split(dataset) if options.split == "auto" else options.split, options.limit
    )
    first, *compared = _read_files(files, subset)
    with new_folder(output, report.FILES, options.overwrite) as folder:
        return report.write_report(
            folder, report.Evaluation(subset, first, f"The poses are from {files[0]}.", compared)
        )


def evaluate_model(
    dataset: Dataset,
    model: Model,
    output: Path,
    options: EvaluationOptions,
    files: Sequence[Path] = (),
    detections: Path | None = None,
) -> str:
    """Writes a report on a model, with `files` of predictions beside it, and returns its summary.

    A file of `detections` stands in for the model's detector.
    """
    subset, overlap = select_unseen(dataset, options, model.training_photos)
    order, compared = (
        JointOrder(model.predictor.skeleton.joints, subset, model.name),
        _read_files(files, subset),
    )
    predictor, saved, notes = model.predictor, None, [overlap.describe()]
    if detections is not None:
        predictor, saved = with_detections(predictor, NOBODY), detections_by_photo(detections, subset)
        notes.append(
            f"The detector's boxes are from {detections}, which has some for {len(saved):,} of the photos. "
            f"Those with a confidence of {predictor.min_score:g} or more count."
        )
    protocols = choose_protocols(predictor, subset, options.patches)
    require(
        saved is None or "detector" in protocols,
        f"--detections={detections}: would not be used, since no detector runs. Pass --patches=detector.",
    )
    if options.rotate:
        notes.append(f"Each photo was turned anticlockwise by {options.rotate} degrees.")

    with new_folder(output, report.FILES, options.overwrite) as folder:
        inference = run_inference(predictor, subset, protocols, options.rotate, saved)
        _write_inference(folder, inference, subset)
        names = [model.name, f"{model.name}, true boxes"]
        own = {
            key: inference.predictions(key, subset, order, name)
            for key, name in zip(protocols, names, strict=False)
        }
        facts = {"patches": protocols[0], "rotate": options.rotate, "training_photos": asdict(overlap)}
        if "detector" in protocols:
            boxes = inference.detections if saved is None else saved
            if detector := score_detector(subset, boxes, inference.results["detector"]):
                facts["detector"] = asdict(detector)
                notes.append(detector.describe())
        evaluation = report.Evaluation(
            subset, own[protocols[0]], PROTOCOLS[protocols[0]], compared, own.get("labels"), notes, facts
        )
        return report.write_report(folder, evaluation)


def _read_files(files: Sequence[Path], subset: Subset) -> list[Predictions]:
    stems = [path.stem for path in files]
    return [
        read_predictions(path, subset, path.stem if stems.count(path.stem) == 1 else str(path))
        for path in files
    ]


def _write_inference(folder: Path, inference: Inference, subset: Subset) -> None:
    for name, results in zip(
        (report.PREDICTIONS, report.TRUE_BOXES), inference.results.values(), strict=False
    ):
        with writing(folder / name), (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(result.to_dict()) + "\n" for result in results.values())
    if inference.detections:
        with writing(folder / report.DETECTIONS):
            write_detections(folder / report.DETECTIONS, inference.detections, subset)
