"""Usage: dscnn predict PATH... [flags]

Each PATH is a photo, a video, or a folder of them. Prints a JSON line for each photo or frame."""

import contextlib
import sys
from pathlib import Path

from absl import flags

from dscnn_tf.cli.options import define_settings, given
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.prediction.predictor import parse_boxes
from dscnn_tf.prediction.tracking.tracker import TrackSettings

TAKES = "paths"


def define(values: flags.FlagValues) -> None:
    define_predictor(values)
    flags.DEFINE_string(
        "output", None, "Write to this .jsonl, .csv or .json (COCO) file instead.", flag_values=values
    )
    flags.DEFINE_string("overlay", None, "A folder for copies with the poses drawn on.", flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace an earlier output file and overlays.", flag_values=values)
    flags.DEFINE_multi_string(
        "box", [], "A body patch x0,y0,x1,y1 in every image, in the detector's place", flag_values=values
    )
    flags.DEFINE_string(
        "boxes", None, 'Body patches for each file, as JSON: {"a.jpg": [[x0,y0,x1,y1]]}.', flag_values=values
    )
    define_settings(values, TrackSettings)


def run(values: flags.FlagValues, rest: list[str]) -> int:
    from dscnn_tf.prediction.files.batch import Batch
    from dscnn_tf.prediction.files.boxes import read_boxes
    from dscnn_tf.prediction.files.progress import print_line
    from dscnn_tf.prediction.files.sources import find_sources, plan_overlays
    from dscnn_tf.prediction.files.writers import open_writer

    require(rest and all(rest), "name a photo, a video or a folder: dscnn predict PATH...")
    require(not (values.box and values.boxes), "pass --box or --boxes, not both.")
    tracking = TrackSettings(**given(values, TrackSettings))
    output, overlay, boxes_file = (
        Path(name).expanduser() if name else None for name in (values.output, values.overlay, values.boxes)
    )
    problems = []

    def report(problem: str) -> None:
        problems.append(problem)
        print_line(f"dscnn: {' '.join(problem.splitlines())}", sys.stderr)

    sources = find_sources(map(Path, rest), overlay, report)
    if not sources:
        return 2
    boxes = dict.fromkeys(sources, parse_boxes(values.box, "--box")) if values.box else {}
    if boxes_file:
        boxes = read_boxes(boxes_file, sources)
        require(
            not (output and output.exists() and output.samefile(boxes_file)),
            f"{output}: is an input. Name another file for --output.",
        )
    overlays = plan_overlays(sources, overlay, values.overwrite) if overlay else {}
    with contextlib.closing(open_writer(output, sources, values.overwrite)) as writer:
        Batch(load_predictor(values), tracking, boxes, overlays, writer).run(sources, report)
    return 1 if problems else 0
