"""From labels, and a model or files of predictions, to a folder of figures."""

import json
from collections.abc import Sequence
from pathlib import Path

from dscnn_tf.artifacts import check_free, new_folder
from dscnn_tf.errors import require
from dscnn_tf.evaluation import report
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.evaluation.prediction_files import read_predictions
from dscnn_tf.evaluation.running import PROTOCOLS, choose_protocol, run_model
from dscnn_tf.evaluation.subset import default_split, select
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result

_DEFAULTS = EvaluationOptions()


def check_output(output: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuses a folder whose replacement would lose anything but an earlier evaluation."""
    check_free(output, report.FILES, overwrite)
    for path in inputs:
        require(
            not path.resolve().is_relative_to(output.resolve()),
            f"{output}: holds the input {path}. Name another folder for --output.",
        )


def evaluate(
    dataset: Dataset,
    output: Path,
    model: tuple[str, Predictor] | None = None,
    files: Sequence[Path] = (),
    options: EvaluationOptions = _DEFAULTS,
) -> str:
    """Writes the report, and returns its summary.

    The report is on `model` (a name and a predictor), or else on the first of the `files` of predictions. The
    other files stand beside it in the tables and curves.
    """
    check_output(output, files, options.overwrite)
    split = default_split(dataset, model[1].skeleton if model else None)
    subset = select(dataset, split if options.split == "auto" else options.split, options.limit)
    stems = [path.stem for path in files]
    methods = [
        read_predictions(path, subset, path.stem if stems.count(path.stem) == 1 else str(path))
        for path in files
    ]
    with new_folder(output, report.FILES, options.overwrite) as folder:
        if model is None:
            return report.write_report(folder, subset, methods, f"The poses are from {files[0]}.")
        name, predictor = model
        protocol = choose_protocol(predictor, subset, options.patches)
        method, poses = run_model(predictor, subset, protocol, name)
        results = (Result(str(photo), predictor.skeleton, own).to_json() for photo, own in poses.items())
        (folder / report.PREDICTIONS).write_text("".join(json.dumps(result) + "\n" for result in results))
        return report.write_report(folder, subset, [method, *methods], PROTOCOLS[protocol])
