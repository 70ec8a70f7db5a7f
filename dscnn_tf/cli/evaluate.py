"""Usage: dscnn evaluate --data=PATH [--model=DIR | --predictions=FILE] --output=DIR [flags]

Prints the main tables, and writes metrics.json, the figures and report.html."""

from pathlib import Path

from absl import flags

from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.labels.options import LabelOptions


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("data", None, "The labelled data set.", flag_values=values)
    flags.DEFINE_string("output", None, "The folder for the figures and the report.", flag_values=values)
    flags.DEFINE_string(
        "predictions",
        None,
        "Score this file, not a model: .mat, .npy, .jsonl, .csv or .json (COCO results).",
        flag_values=values,
    )
    flags.DEFINE_list(
        "compare", [], "Other methods' predictions files, with commas between.", flag_values=values
    )
    define_predictor(values)
    define_settings(values, EvaluationOptions, LabelOptions)


def run(values: flags.FlagValues, rest: list[str]) -> None:
    from dscnn_tf.evaluation.evaluate import check_output, evaluate
    from dscnn_tf.labels.load import load_labels

    data, output = required_path(values, "data"), required_path(values, "output")
    options = EvaluationOptions(**given(values, EvaluationOptions))
    files = [Path(name).expanduser() for name in values.compare]
    if values.predictions is not None:
        for flag in ("model", "detector", "min_score", "patches"):
            require(not values[flag].present, f"--{flag} is for a model. Pass it or --predictions, not both.")
        files.insert(0, required_path(values, "predictions"))
    check_output(output, files, options.overwrite)
    (dataset,) = load_labels([data], LabelOptions(**given(values, LabelOptions)))
    model = None if values.predictions else (values.model or "shipped model", load_predictor(values))
    print(f"{evaluate(dataset, output, model, files, options)}\n\nThe report is {output / 'report.html'}.")
