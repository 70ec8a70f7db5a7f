"""Usage: dscnn evaluate --data=PATH [--model=DIR | --predictions=FILE] --output=DIR [flags]

Prints the main tables, and writes metrics.json, the figures and report.html."""

from pathlib import Path

from absl import flags

from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.labels.options import LabelOptions

_FOR_A_MODEL = (
    "model",
    "joints",
    "detector",
    "detections",
    "min_score",
    "patches",
    "rotate",
    "include_trained",
)


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("data", None, "The labelled data set.", flag_values=values)
    flags.DEFINE_string("output", None, "The folder for the figures and the report.", flag_values=values)
    flags.DEFINE_string(
        "predictions",
        None,
        "Score this file, not a model: .mat, .npy, .jsonl, .csv, .json (COCO results) or .slp.",
        flag_values=values,
    )
    flags.DEFINE_list(
        "compare", [], "Other methods' predictions files, with commas between.", flag_values=values
    )
    flags.DEFINE_string(
        "detections",
        None,
        "COCO detection results to use in place of the detector, such as an evaluation's detections.json.",
        flag_values=values,
    )
    define_predictor(values)
    define_settings(values, EvaluationOptions, LabelOptions)


def run(values: flags.FlagValues, rest: list[str]) -> None:
    from dscnn_tf.evaluation.evaluate import Model, check_output, evaluate_files, evaluate_model
    from dscnn_tf.evaluation.unseen import load_as_trained, training_digests
    from dscnn_tf.labels.load import load_labels
    from dscnn_tf.spec import find_model

    data, output = required_path(values, "data"), required_path(values, "output")
    options = EvaluationOptions(**given(values, EvaluationOptions))
    files = [Path(name).expanduser() for name in values.compare]
    if values.predictions is not None:
        for flag in _FOR_A_MODEL:
            require(not values[flag].present, f"--{flag} is for a model. Pass it or --predictions, not both.")
        files.insert(0, required_path(values, "predictions"))
    detections = None if values.detections is None else required_path(values, "detections")
    check_output(output, [*files, detections] if detections else files, options.overwrite)
    labels = LabelOptions(**given(values, LabelOptions))
    if values.predictions is not None:
        (dataset,) = load_labels([data], labels)
        summary = evaluate_files(dataset, files, output, options)
    else:
        predictor, digests = load_predictor(values), training_digests(find_model(values.model))
        dataset = load_as_trained(data, labels, digests)
        if predictor.detector and predictor.detector.folder and options.patches in ("auto", "detector"):
            digests |= training_digests(predictor.detector.folder)
        model = Model(values.model or "shipped model", predictor, digests)
        summary = evaluate_model(dataset, model, output, options, files, detections)
    print(f"{summary}\n\nThe report is {output / 'report.html'}.")
