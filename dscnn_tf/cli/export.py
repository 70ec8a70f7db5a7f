"""Usage: dscnn export --run=DIR [--detector_run=DIR] --output=DIR [--format=savedmodel|litert|onnx] [flags]

The window and fusion flags default to the run's. --run=shipped names the model in this package."""

import dataclasses
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from dscnn_tf.artifacts import new_folder
from dscnn_tf.backend import start_tensorflow
from dscnn_tf.cli.file_flags import optional_path
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.errors import require
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.runtimes import FORMATS, litert
from dscnn_tf.spec import MODEL_FILES, SHIPPED

if TYPE_CHECKING:
    from dscnn_tf.export.exporter import Trained
    from dscnn_tf.training.runs import DetectorRun, Run


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("run", None, "The folder that `dscnn train` wrote, or shipped.", flag_values=values)
    flags.DEFINE_string(
        "detector_run", None, "The run of a detector, to put beside the pose model.", flag_values=values
    )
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
    shipped = values.run == "shipped" and not folder.is_dir()
    changed = values.detector_run or values["second_look"].present or given(values, FusionSettings)
    if shipped and not changed and values.format != "onnx":
        with new_folder(output, MODEL_FILES, values.overwrite) as new:
            source = SHIPPED / ("int8" if values.format == "litert" else "savedmodel")
            shutil.copytree(source, new, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        print(f"{output}: the shipped model and detector.")
        return
    start_tensorflow()
    from dscnn_tf.export.exporter import export

    pose, detector = _trained(values, None if shipped else folder)
    moved = export(pose, detector, output, values.format, values.overwrite, values.second_look)
    steps = [
        f"the {noun} at step {part.step} of {part.run.recipe.training.steps}"
        for noun, part in (("network", pose), ("detector", detector))
        if part
    ]
    print(f"{output}: {', and '.join(steps)}. Its outputs differ from the trained ones by {moved:.2%}.")
    if pose and not detector and pose.run.subject.framing == "frame" and pose.run.subject.accompanied:
        print(
            "dscnn: the labels show several subjects in a frame, but this model has no detector for them. "
            f"Run `dscnn train --task=detector --records={shlex.quote(str(pose.records))} --output=DIR`, "
            "then export again with --detector_run=DIR --overwrite.",
            file=sys.stderr,
        )


def _trained(
    values: flags.FlagValues, folder: Path | None
) -> tuple[Trained[Run] | None, Trained[DetectorRun] | None]:
    """What the flags name. No `folder` stands for the shipped model."""
    from dscnn_tf.export.exporter import Trained
    from dscnn_tf.training.runs import DetectorRun, Run, read_run

    records, changes = optional_path(values, "records"), given(values, FusionSettings)
    if folder is None:
        int8 = None if changes else SHIPPED / "int8" / litert.FILE
        require(records or int8 or values.format != "litert", "--run=shipped: other windows need --records.")
        pose = dataclasses.replace(Trained.shipped(Run, records), int8=int8)
    elif isinstance(first := read_run(folder), DetectorRun):
        require(
            not (values.detector_run or changes or values.second_look),
            f"--run={folder}: is a detector's run, and the other flags need a pose model's there.",
        )
        return None, Trained.read(first, folder, records)
    else:
        pose = Trained.read(first, folder, records)
    if pose.run.recipe.network.softmax == "windows":
        for name in sorted(changes.keys() - {"stride"}):
            print(
                f"dscnn: --{name} is left out: only a run with --softmax=joints can change it.",
                file=sys.stderr,
            )
            del changes[name]
    pose = dataclasses.replace(pose, run=pose.run.but(**changes))
    other = optional_path(values, "detector_run")
    return pose, Trained.read(DetectorRun.read(other), other, records) if other else None
