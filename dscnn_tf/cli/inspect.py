"""Usage: dscnn inspect --records=DIR --output=DIR [--run=DIR[,DIR]] [flags]"""

from pathlib import Path

from absl import flags

from dscnn_tf.backend import start_tensorflow
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.inspection.options import InspectionOptions


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("records", None, "The folder that `dscnn preprocess` wrote.", flag_values=values)
    flags.DEFINE_string("output", None, "The folder for the pictures and figures.", flag_values=values)
    flags.DEFINE_list(
        "run", [], "Runs to compare (Table 2). The first's heatmaps and F7 are drawn.", flag_values=values
    )
    define_settings(values, InspectionOptions)


def run(values: flags.FlagValues, _: list[str]) -> None:
    records, output = required_path(values, "records"), required_path(values, "output")
    options = InspectionOptions(**given(values, InspectionOptions))
    start_tensorflow()
    from dscnn_tf.inspection.report import inspect

    print(inspect(records, output, [Path(run).expanduser() for run in values.run], options))
