"""From paths to labelled people, with one skeleton and their splits."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from dscnn_tf.errors import InputError, require
from dscnn_tf.labels import coco, deeplabcut, flic, lsp, sleap, yolo
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import read_mat, read_yaml
from dscnn_tf.labels.framing import choose_framing
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.pixels import require_pixels
from dscnn_tf.labels.skeletons import shared_skeleton
from dscnn_tf.labels.splits import assign_splits
from dscnn_tf.paths import listing
from dscnn_tf.skeleton import Framing

__all__ = ["LabelOptions", "load_labels", "require_photos"]
_DEFAULTS = LabelOptions()
_FORMATS = (
    "LSP's joints.mat, FLIC's examples.mat, COCO keypoints (.json), YOLO-pose's data.yaml, "
    "a DeepLabCut project, or SLEAP's .slp"
)


def load_labels(
    paths: Sequence[Path], options: LabelOptions = _DEFAULTS, stretches: bool = True
) -> list[Dataset]:
    """One data set for each path, all with the same skeleton.

    Without `stretches`, a video's validation frames are drawn one by one, as for a model of format version 1.
    """
    absolute = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - `resolve` would follow links.
    datasets = [_read(path, options) for path in absolute]
    override = Path(options.skeleton).expanduser() if options.skeleton else None
    datasets = [dataset.sifted() for dataset in shared_skeleton(datasets, override)]
    owners: dict[Path, Dataset] = {}
    for dataset in datasets:
        require(dataset.people, f"{dataset.path}: has no annotations with a labelled keypoint.")
        for photo in dict.fromkeys(person.image for person in dataset.people):
            require(
                owners.setdefault(photo, dataset) is dataset,
                f"{dataset.path}: labels {photo}, as {owners[photo].path} does. Name only one of them.",
            )
    datasets = [replace(dataset, framing=_framing(dataset, options)) for dataset in datasets]
    return assign_splits(datasets, options, stretches)


def require_photos(people: Iterable[Person]) -> None:
    """Refuses labels whose photos are not all there."""
    photos = dict.fromkeys(person.image for person in people)
    if missing := [photo for photo in photos if not photo.is_file()]:
        raise InputError(
            f"{missing[0]}: no such photo ({len(missing)} of the {len(photos)} labelled photos are missing). "
            "Put the photos where the labels name them."
        )


def _framing(dataset: Dataset, options: LabelOptions) -> Framing:
    if options.framing != "auto":
        return cast(Framing, options.framing)
    return choose_framing(dataset)


def _read(path: Path, options: LabelOptions) -> Dataset:
    require(path.exists(), f"{path}: no such file or folder.")
    if path.is_dir():
        return _read_folder(path, options)
    suffix = path.suffix.lower()
    if suffix == ".mat":
        dataset = flic.read(path) if "examples" in read_mat(path) else lsp.read(path)
        require_pixels(path, dataset.people, {})
        return dataset
    if suffix == ".slp":
        return sleap.read(path, options)
    if suffix == ".json":
        return coco.read(path, options)
    if suffix in deeplabcut.SUFFIXES or (
        suffix in (".yaml", ".yml") and _has_key(path, "bodyparts", "multianimalbodyparts")
    ):
        return deeplabcut.read(path, options)
    require(suffix in (".yaml", ".yml"), f"{path}: not a label file. Name {_FORMATS}.")
    return yolo.read(path, options)


def _read_folder(folder: Path, options: LabelOptions) -> Dataset:
    descriptions = listing(folder, "*.yaml") + listing(folder, "*.yml")
    found = [*listing(folder, "joints.mat"), *listing(folder, "examples.mat")]
    found += [path for path in descriptions if _has_key(path, "kpt_shape")]
    tables = listing(folder, "labeled-data") or listing(folder, "collecteddata*")
    project = [folder] if folder.name.lower() == "labeled-data" else tables[:1]
    if not (found or project) and (projects := listing(folder, "*.slp")):
        # `predict` writes .slp too, so one beside other labels is no rival to them.
        found = [] if any(map(coco.has_keypoints, coco.candidates(folder))) else projects
    if found or project:
        rivals = [*found, *project, *filter(coco.has_keypoints, coco.candidates(folder))]
        if len(rivals) > 1:
            raise InputError(
                f"{folder}: holds more than one set of labels, such as {rivals[0].name} and "
                f"{rivals[1].name}. Name one, as {rivals[0]}."
            )
        return _read(found[0], options) if found else deeplabcut.read(folder, options)
    if coco.candidates(folder):
        return coco.read(folder, options)
    if found := [path for path in descriptions if _has_key(path, "names", "bodyparts")]:
        return _read(found[0], options)
    raise InputError(f"{folder}: holds no labels. Name a folder with {_FORMATS}.")


def _has_key(path: Path, *keys: str) -> bool:
    content = read_yaml(path)
    return isinstance(content, dict) and any(key in content for key in keys)
