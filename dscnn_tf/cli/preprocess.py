"""Usage: dscnn preprocess --data=PATH[,PATH] --output=DIR [flags] [Beam's own flags]"""

import logging
import sys
from pathlib import Path

from absl import flags

from dscnn_tf.backend import start_tensorflow
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.errors import require
from dscnn_tf.labels.framing import framing_note
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.records.shards import RecordSettings

TAKES = "flags"


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("data", [], "The labelled data sets, with commas between.", flag_values=values)
    flags.DEFINE_string("output", None, "The folder for the records.", flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace earlier records in that folder.", flag_values=values)
    define_settings(values, RecordSettings, LabelOptions)


def run(values: flags.FlagValues, rest: list[str]) -> int:
    require(values.data, f"--data is required. {values['data'].help}")
    require(
        not rest or rest[0].startswith("-"), f"`{' '.join(rest)}` is not a flag. List data sets with commas."
    )
    output = required_path(values, "output")
    settings = RecordSettings(**given(values, RecordSettings))
    paths = [Path(path).expanduser() for path in values.data]
    options = LabelOptions(**given(values, LabelOptions))
    datasets = load_labels(paths, options)
    for note in filter(None, map(framing_note, datasets if options.framing == "auto" else [])):
        print(f"dscnn: {note}", file=sys.stderr)

    logging.disable(logging.WARNING)  # Beam warns of every cloud library that is absent.
    start_tensorflow()
    from dscnn_tf.records.pipeline import preprocess

    manifest, problems = preprocess(datasets, output, settings, options, rest, values.overwrite)
    for problem in problems:
        print(f"dscnn: {problem}", file=sys.stderr)
    counts = ", ".join(f"{manifest.count(split)} {split}" for split in ("train", "validation", "test"))
    print(f"{output}: {counts}." + "".join(f" Skipped {n}: {why}." for why, n in manifest.skipped.items()))
    return 1 if problems else 0
