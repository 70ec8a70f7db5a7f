"""Usage: dscnn export --run=DIR --output=DIR [--format=savedmodel|litert|onnx] [flags]

The window and fusion flags default to the run's."""

import dataclasses
import sys
from pathlib import Path

from absl import flags

from dscnn_tf import provenance
from dscnn_tf.backend import start_tensorflow
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.runtimes import FORMATS


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("run", None, "The folder that `dscnn train` wrote.", flag_values=values)
    flags.DEFINE_string("output", None, "The model's folder.", flag_values=values)
    flags.DEFINE_enum(
        "format", "savedmodel", FORMATS, "litert is int8; the others are float.", flag_values=values
    )
    flags.DEFINE_string(
        "records", None, "litert: the records to calibrate on; the run's.", flag_values=values
    )
    flags.DEFINE_integer(
        "version",
        None,
        "Write to OUTPUT/VERSION, as TensorFlow Serving expects.",
        lower_bound=0,
        flag_values=values,
    )
    flags.DEFINE_float(
        "second_look",
        0,
        "The flip test: a person with a joint that is no surer than this is also read mirrored. 0 is never, "
        "and 1 always.",
        flag_values=values,
    )
    flags.DEFINE_bool("overwrite", False, "Replace an earlier model in that folder.", flag_values=values)
    define_settings(values, FusionSettings)


def run(values: flags.FlagValues, _: list[str]) -> None:
    folder, output = required_path(values, "run"), required_path(values, "output")
    output = output if values.version is None else output / str(values.version)
    start_tensorflow()
    from dscnn_tf.export.exporter import export
    from dscnn_tf.training.runs import Checkpoint, Run

    trained, checkpoint = Run.read(folder), Checkpoint.read(folder)
    changes = given(values, FusionSettings)
    if trained.recipe.network.softmax == "windows":
        for name in sorted(changes.keys() - {"stride"}):
            print(
                f"dscnn: --{name} is left out: only a run with --softmax=joints can change it.",
                file=sys.stderr,
            )
            del changes[name]
    trained = dataclasses.replace(trained, recipe=trained.recipe.but(**changes))
    records = Path(values.records).expanduser() if values.records else (folder / trained.records).resolve()
    photos = provenance.training_photos(folder)
    moved = export(
        trained, checkpoint, output, values.format, records, values.overwrite, values.second_look, photos
    )
    print(
        f"{output}: the network at step {checkpoint.step} of {trained.recipe.training.steps}. "
        f"Its outputs differ from the trained ones by {moved:.2%}."
    )
