"""Usage: dscnn predict PATH... [flags]

Each PATH is a photo, a video, or a folder of them. Prints a JSON line for each photo or frame.
If a run that writes files is stopped, the same command resumes it."""

import functools
from collections.abc import Callable
from pathlib import Path

from absl import flags

from dscnn_tf.cli.file_flags import check_output, define_files, describe, given_detections, optional_path
from dscnn_tf.cli.options import define_settings, given
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.names import COCO_JOINTS, find_joints, is_human
from dscnn_tf.prediction.angles import angle_joints
from dscnn_tf.prediction.files.batch import Batch
from dscnn_tf.prediction.files.boxes import Given, read_boxes
from dscnn_tf.prediction.files.deeplabcut import save_table
from dscnn_tf.prediction.files.formats import CocoResults, Csv, JsonLines
from dscnn_tf.prediction.files.image_ids import ImageIds, ids_from_labels, ids_from_names, ids_from_paths
from dscnn_tf.prediction.files.journal import Journal, journal_beside
from dscnn_tf.prediction.files.pictures import Pictures, overlay_names
from dscnn_tf.prediction.files.sources import Report, Source, find_sources
from dscnn_tf.prediction.files.writers import FinalWriter, GrowingWriter, Printer, Writer
from dscnn_tf.prediction.inputs import parse_boxes
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.tracking.tracker import TrackSettings

TAKES = "paths"
_ID_RULES = {"names": ids_from_names, "paths": ids_from_paths}


def define(values: flags.FlagValues) -> None:
    define_predictor(values)
    define_files(values)
    flags.DEFINE_string(
        "output", None, "Write to this .jsonl, .csv, .json (COCO) or .slp (SLEAP) file.", flag_values=values
    )
    flags.DEFINE_bool("deeplabcut", False, "Lay a .csv out as DeepLabCut does.", flag_values=values)
    flags.DEFINE_string(
        "image_ids",
        "names",
        "Where COCO's image ids come from: the files' names, their paths, or this COCO labels file.",
        flag_values=values,
    )
    flags.DEFINE_bool("angles", False, "Add elbow, shoulder, hip and knee angles.", flag_values=values)
    flags.DEFINE_string("overlay", None, "A folder for copies with the poses drawn on.", flag_values=values)
    flags.DEFINE_multi_string(
        "box", [], "A body patch x0,y0,x1,y1 in every image, in the detector's place", flag_values=values
    )
    flags.DEFINE_string(
        "boxes", None, 'Body patches for each file, as JSON: {"a.jpg": [[x0,y0,x1,y1]]}.', flag_values=values
    )
    define_settings(values, TrackSettings)


def run(values: flags.FlagValues, rest: list[str]) -> int:
    require(rest and all(rest), "name a photo, a video or a folder: dscnn predict PATH...")
    tracking = TrackSettings(**given(values, TrackSettings))
    output, overlay = optional_path(values, "output"), optional_path(values, "overlay")
    suffix = _checked_suffix(values, output)
    marked = output or (overlay and overlay / "overlays")
    marker = marked and journal_beside(marked)
    read = [optional_path(values, name) for name in ("boxes", "detections")]
    read.append(labels := None if values.image_ids in _ID_RULES else optional_path(values, "image_ids"))

    report = Report()
    sources = find_sources(map(Path, rest), list(filter(None, [output, overlay, marker, *read])), report)
    if not sources:
        return 2
    sources, ids = _image_ids(values, labels, sources, report)
    require(
        not values.deeplabcut or len(sources) == 1 or not any(source.is_video for source in sources),
        "--deeplabcut: a table holds one video, or only photos. Run the command for each video.",
    )
    boxes = _given(values, sources, ids)
    names = overlay_names(sources) if overlay else {}
    stamps = [
        source.stamp(
            boxes.get(source, Given()).to_json(),
            str(names.get(source)),
            suffix == ".json" and [ids().of(str(source.path)), ids().category],
        )
        for source in (sources if marker else [])
    ]
    with Journal(marker, describe("predict", values), stamps, values.overwrite) as journal:
        if output:
            begun = journal.resumed and not (suffix == ".slp" or values.deeplabcut)  # Those appear whole.
            check_output(output, [*read, *(source.path for source in sources)], values.overwrite or begun)
        overlays = Pictures(overlay) if overlay else None
        if overlays:
            left = [names[source] for source in sources[journal.done :]]
            overlays.check(left, sources, values.overwrite or journal.resumed)
            overlays.tidy(left)
        predictor = load_predictor(values)
        writer = _writer(values, output, predictor, ids)
        Batch(predictor, tracking, values.angles, boxes, overlays, names, writer, journal).run(
            sources, report
        )
    return 1 if report.problems else 0


def _checked_suffix(values: flags.FlagValues, output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ".jsonl"
    require(
        suffix in (".jsonl", ".csv", ".json", ".slp"),
        f"{output}: --output must end in .jsonl (JSON Lines), .csv, .json (COCO results) or .slp (SLEAP).",
    )
    require(suffix == ".csv" or not values.deeplabcut, "--deeplabcut: needs an --output that ends in .csv.")
    require(
        not (values.angles and (values.deeplabcut or suffix == ".slp")),
        "--angles: DeepLabCut's and SLEAP's files have no place for them. Write .jsonl or a plain .csv.",
    )
    return suffix


def _image_ids(
    values: flags.FlagValues, labels: Path | None, sources: list[Source], report: Report
) -> tuple[list[Source], Callable[[], ImageIds]]:
    """The sources that have ids, and what gives those. Names may clash where no id is asked for."""
    if not labels:
        return sources, functools.cache(lambda: _ID_RULES[values.image_ids or "names"](sources))
    ids = ids_from_labels(labels, sources)
    unlisted = [source.path for source in sources if str(source.path) not in ids.ids]
    report.passed_over(labels, unlisted, "not among its images")
    return [source for source in sources if str(source.path) in ids.ids], lambda: ids


def _given(
    values: flags.FlagValues, sources: list[Source], ids: Callable[[], ImageIds]
) -> dict[Source, Given]:
    passed = [f"--{name}" for name in ("box", "boxes", "detections") if values[name].value]
    require(len(passed) < 2, f"pass {' or '.join(passed[:2])}, not both.")
    if values.box:
        return dict.fromkeys(sources, Given(parse_boxes(values.box, "--box")))
    if path := optional_path(values, "boxes"):
        return read_boxes(path, sources)
    return given_detections(values, sources, ids)


def _writer(
    values: flags.FlagValues, output: Path | None, predictor: Predictor, ids: Callable[[], ImageIds]
) -> Writer:
    skeleton = predictor.skeleton
    angles = list(angle_joints(skeleton)) if values.angles else []
    require(angles or not values.angles, "--angles: this model has no elbows, shoulders, hips or knees.")
    if not output:
        return Printer()
    suffix, joints = output.suffix.lower(), skeleton.joints
    if suffix == ".slp":
        from dscnn_tf.prediction.files.sleap import save_project  # It needs an extra.

        return FinalWriter(output, functools.partial(save_project, skeleton=skeleton))
    if values.deeplabcut:
        return FinalWriter(output, functools.partial(save_table, joints=joints, tracks=values.subjects))
    form = Csv(joints, angles) if suffix == ".csv" else JsonLines()
    if suffix == ".json":
        if not values["joints"].present and predictor.framing == "person" and is_human(joints):
            joints = tuple(joints[index] for index in find_joints(COCO_JOINTS, joints)) or joints
        form = CocoResults(joints, ids())
    return GrowingWriter(output, form, values.overwrite)
