"""Usage: dscnn label PATH... --output=labels.json [--model=DIR] [--doubtful=N] [flags]

Each PATH is a photo, a video, or a folder of them. Writes COCO annotations that are marked as model-labelled,
and saves a video's frames as photos beside them. If the run is stopped, the same command resumes it."""

from collections.abc import Iterator
from pathlib import Path

from absl import flags

from dscnn_tf import __version__
from dscnn_tf.cli.file_flags import check_output, define_files, describe, given_detections, optional_path
from dscnn_tf.cli.options import define_settings, given, required_path
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.labelling.labeller import Labeller, LabelSettings
from dscnn_tf.labelling.layout import saved_folder, saved_names
from dscnn_tf.ownership import Ledger
from dscnn_tf.prediction.files.boxes import Given
from dscnn_tf.prediction.files.image_ids import ids_from_names
from dscnn_tf.prediction.files.journal import Journal, journal_beside
from dscnn_tf.prediction.files.pictures import Pictures
from dscnn_tf.prediction.files.sources import Report, Source, find_sources

TAKES = "paths"


def define(values: flags.FlagValues) -> None:
    define_predictor(values)
    define_files(values)
    flags.DEFINE_string("output", None, "The .json file for the annotations.", flag_values=values)
    define_settings(values, LabelSettings)


def run(values: flags.FlagValues, rest: list[str]) -> int:
    require(rest and all(rest), "name a photo, a video or a folder: dscnn label PATH... --output=labels.json")
    output, detections = required_path(values, "output"), optional_path(values, "detections")
    require(output.suffix.lower() == ".json", f"{output}: --output must end in .json.")
    settings = LabelSettings(**given(values, LabelSettings))
    marker, saved, report = journal_beside(output), Pictures(saved_folder(output)), Report()
    own = list(filter(None, [output, marker, saved.folder, detections]))
    if not (sources := find_sources(map(Path, rest), own, report)):
        return 2
    boxes = given_detections(values, sources, lambda: ids_from_names(sources))
    names = saved_names(sources, output, settings.copy_photos)
    stamps = [
        source.stamp(boxes.get(source, Given()).to_json(), str(names.get(source))) for source in sources
    ]
    with Journal(marker, describe("label", values), stamps, values.overwrite) as journal:
        Ledger(output.parent).require_ours(output.name)
        check_output(output, [detections, *(source.path for source in sources)], values.overwrite)
        saved.check(_in_the_way(saved.folder, names), sources, values.overwrite or journal.resumed)
        labeller = Labeller(load_predictor(values), settings, boxes, output, saved, names, journal)
        model = Path(values.model).resolve().name if values.model else "default"
        description = (
            f"Model-labelled by dscnn-tf {__version__}, with the model `{model}`. "
            "No person had checked these labels when they were written."
        )
        images, annotations = labeller.run(sources, report, description)
    if images:
        print(f"{output}: {annotations:,} model-labelled poses in {images:,} images.")
    return 1 if report.problems else 0


def _in_the_way(folder: Path, names: dict[Source, Path]) -> Iterator[Path]:
    """The names in `folder` that a copy or a frame may take."""
    for source, name in names.items():
        photos = (folder / name).glob("frame*.jpg") if source.is_video else [folder / name]
        yield from (photo.relative_to(folder) for photo in photos)
