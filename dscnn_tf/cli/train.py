"""Usage: dscnn train --records=DIR --output=DIR [--task=pose|detector] [flags]

The same command again resumes the run."""

from absl import flags

from dscnn_tf.backend import keep_freed_memory, start_tensorflow
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.training.recipe import RECIPES, SETTINGS, ProcessSettings

_FIGURES = {"pck": "PCK@0.2", "box_ap": "box AP"}


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("records", None, "The folder that `dscnn preprocess` wrote.", flag_values=values)
    flags.DEFINE_string("output", None, "The run's folder.", flag_values=values)
    flags.DEFINE_enum(
        "task",
        "pose",
        list(RECIPES),
        "A pose model, or a detector that finds its subjects.",
        flag_values=values,
    )
    define_settings(values, *SETTINGS, ProcessSettings)


def run(values: flags.FlagValues, _: list[str]) -> None:
    records, output = required_path(values, "records"), required_path(values, "output")
    settings = ProcessSettings(**given(values, ProcessSettings))
    keep_freed_memory()
    start_tensorflow()
    from dscnn_tf.training.trainer import train

    outcome = train(records, output, given(values, *SETTINGS), settings, values.task)
    done = "trained" if outcome.trained else "already trained"
    shown = _FIGURES.keys() & outcome.figures.keys()
    figure = "".join(f" Validation {_FIGURES[name]}: {outcome.figures[name]:.1f}." for name in shown)
    rest = f" of {outcome.planned}" if outcome.step < outcome.planned else ""
    print(f"{output}: {done} to step {outcome.step}{rest}.{figure}")
