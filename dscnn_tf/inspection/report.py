"""A folder that shows what a set of records holds, and what trained runs make of it."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.artifacts import new_folder
from dscnn_tf.errors import require
from dscnn_tf.evaluation import anatomy
from dscnn_tf.evaluation.tables import Table
from dscnn_tf.geometry import Array
from dscnn_tf.inspection import patches
from dscnn_tf.inspection.options import InspectionOptions
from dscnn_tf.inspection.scored_pairs import ScoredPairs
from dscnn_tf.media.drawing import draw_pose, sheet
from dscnn_tf.media.images import write_image
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Manifest, Subject, open_records
from dscnn_tf.records.pairs import PairDrawer
from dscnn_tf.records.reader import read_examples
from dscnn_tf.records.settings import PairSettings
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validators import Validator

_FIGURES = "inspection.json"
_FILES = (_FIGURES, "coverage.png", "labels.jpg", "augmented.jpg", "pairs.jpg", "unit.jpg", "heatmaps.jpg")
_SHOWN = 24  # People.
_PLAIN = PairSettings(
    windows=32,
    proposals=1,
    body_proposals=True,
    mirror=False,
    rotation=0,
    tumble=0,
    cut_off=0,
    occluders=0,
    colour=0,
)


def inspect(records: Path, output: Path, runs: Sequence[Path], options: InspectionOptions) -> str:
    """Writes the pictures and `inspection.json`, and returns the tables."""
    manifest = open_records(records)
    skeleton = manifest.subject.skeleton
    trained = {str(folder): Run.read(folder) for folder in runs}
    for name, run in trained.items():
        require(
            run.subject.skeleton.joints == skeleton.joints, f"{name}: its skeleton is not that of {records}."
        )
        width = run.recipe.network.dense_width
        require(options.unit < width, f"--unit={options.unit}: F7 of {name} has the units 0 to {width - 1}.")
    with new_folder(output, _FILES, options.overwrite) as folder:
        figures, table = _of_records(records, manifest, folder, options.people)
        counts = ", ".join(f"{count} {split}" for split, count in figures["people"].items())
        text = f"{records}: {counts}.\n\n{table.markdown()}"
        if runs:
            split = next(split for split in ("test", "validation", "train") if manifest.count(split))
            examples = list(itertools.islice(read_examples(records, manifest, split), options.scored))
            figures["detection"], table = _of_runs(trained, examples, skeleton, folder, options)
            text += (
                f"\n\nOn {len(examples)} {split} people, {options.pairs} windows each:\n\n{table.markdown()}"
            )
        (folder / _FIGURES).write_text(json.dumps(figures, indent=1) + "\n")
    return text


def _of_records(records: Path, manifest: Manifest, folder: Path, people: int) -> tuple[dict[str, Any], Table]:
    subject, skeleton = manifest.subject, manifest.subject.skeleton
    labelled = sum(
        geometry.labelled(example.joints).astype(int) for example in read_examples(records, manifest, "train")
    )
    examples = list(itertools.islice(read_examples(records, manifest, "train"), people))
    coverage = patches.patches_per_joint(examples, manifest.settings["mu1"])
    patches.write_coverage(folder / "coverage.png", coverage, skeleton)
    _write_samples(examples[:_SHOWN], subject, folder)

    columns = {
        "labelled": np.asarray(labelled),
        **{f"mu2 {mu2}": row.round(1) for mu2, row in zip(patches.MU2, coverage, strict=True)},
    }
    joints = {
        name: {key: values[n].item() for key, values in columns.items()}
        for n, name in enumerate(skeleton.joints)
    }
    counts = {split: manifest.count(split) for split in ("train", "validation", "test")}
    rows = [[name, *map(str, row.values())] for name, row in joints.items()]
    figures = {"people": counts, "skipped": manifest.skipped, "joints": joints}
    return figures, Table(["Training labels, and patches a person (Figure 3)", *columns], rows)


def _write_samples(examples: list[Example], subject: Subject, folder: Path) -> None:
    skeleton, side = subject.skeleton, patches.SIDE
    write_image(folder / "labels.jpg", sheet([patches.label_picture(e, skeleton) for e in examples], 6))

    batch = PairDrawer(subject, PairSettings(), (side, side)).batch(examples, 0)
    views = [
        draw_pose(crop, skeleton, joints * side)
        for crop, joints in zip(batch["crop"], batch["joints"], strict=True)
    ]
    write_image(folder / "augmented.jpg", sheet(views, 6))

    batch, names, pairs = (
        PairDrawer(subject, _PLAIN, (side, side), (subject.reference_ratio,)).batch(examples, 0),
        ("no joint", *skeleton.joints),
        [],
    )
    for crop, windows, classes in zip(
        batch["crop"], batch["windows"], batch["classes"].argmax(axis=-1), strict=True
    ):
        first = np.argmax(classes > 0)
        pairs.append(patches.pair_picture(crop, windows[first], names[classes[first]]))
    write_image(folder / "pairs.jpg", sheet(pairs, 4))


def _of_runs(
    runs: dict[str, Run],
    examples: list[Example],
    skeleton: Skeleton,
    folder: Path,
    options: InspectionOptions,
) -> tuple[dict[str, Any], Table]:
    figures: dict[str, Any] = {}
    for name, run in runs.items():
        checkpoint = Checkpoint.read(Path(name))
        scored = ScoredPairs.of(run, checkpoint, examples, options.pairs, options.unit)
        if not figures:
            write_image(folder / "unit.jpg", sheet(scored.most_exciting(16), 4))
            maps = Validator(run, examples[:1])(checkpoint).heat_pictures(0)
            write_image(
                folder / "heatmaps.jpg",
                sheet(list(map(patches.captioned, maps, skeleton.joints, strict=True)), 5),
            )
        precisions = scored.average_precisions()
        by_part = {part: _mean(precisions[joints]) for part, joints in anatomy.parts(skeleton).items()}
        figures[name] = {"sources": run.recipe.network.sources, "ap": by_part | {"mAP": _mean(precisions)}}
    columns = [figure["ap"] for figure in figures.values()]
    rows = [
        [part, *("-" if column[part] is None else str(column[part]) for column in columns)]
        for part in columns[0]
    ]
    return figures, Table(["Average precision (Table 2)", *figures], rows)


def _mean(values: Array) -> float | None:
    return round(float(np.nanmean(values)), 1) if np.isfinite(values).any() else None
