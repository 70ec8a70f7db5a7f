"""What the commands that go through photos and videos, `predict` and `label`, share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from dscnn_tf import __version__
from dscnn_tf.artifacts import remove_partials
from dscnn_tf.errors import require
from dscnn_tf.prediction.files.boxes import Given, read_tight_boxes
from dscnn_tf.prediction.files.image_ids import ImageIds
from dscnn_tf.prediction.files.sources import Source, version_of
from dscnn_tf.spec import find_model


def define_files(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "detections",
        None,
        "Tight boxes for each file, in the detector's place: COCO results or annotations, or JSON like "
        '{"a.jpg": [[x0,y0,x1,y1]]}.',
        flag_values=values,
    )
    flags.DEFINE_bool("overwrite", False, "Replace the output of an earlier run.", flag_values=values)


def optional_path(values: flags.FlagValues, name: str) -> Path | None:
    return Path(str(values[name].value)).expanduser() if values[name].value else None


def given_detections(
    values: flags.FlagValues, sources: Sequence[Source], ids: Callable[[], ImageIds]
) -> dict[Source, Given]:
    path = optional_path(values, "detections")
    return read_tight_boxes(path, sources, ids, values.min_score) if path else {}


def check_output(output: Path, inputs: Sequence[Path | None], replace: bool) -> None:
    require(not output.is_dir(), f"{output}: is a folder. Name a file for --output.")
    if output.exists():
        require(
            not any(path and path.exists() and output.samefile(path) for path in inputs),
            f"{output}: is an input. Name another file for --output.",
        )
        require(replace, f"{output}: exists. Name another file, or pass --overwrite.")
    remove_partials([output])


def describe(command: str, values: flags.FlagValues) -> dict[str, Any]:
    """All that must be the same, besides the inputs, for one run to go on with another's output."""
    described = {"command": command, "version of dscnn": __version__}
    for name, value in values.flag_values_dict().items():
        if name == "model":
            value = [value, *_versions(find_model(value))]
        elif name == "detector" and (path := optional_path(values, name)):
            value = [value, *_versions(path)]
        elif name == "overlay" and (path := optional_path(values, name)):
            value = str(path.resolve())
        elif name == "joints" and not values[name].present:  # COCO results have a default of their own.
            value = None
        if name not in ("output", "overwrite"):
            described[f"--{name}"] = value
    return described


def _versions(path: Path) -> list[list[int]]:
    return [version_of(file) for file in sorted([path, *path.rglob("*")]) if file.is_file()]
