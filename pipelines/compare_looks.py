"""What a second look is worth to the shipped models, on the validation people.

python pipelines/compare_looks.py --records=records/lsp [--thresholds=0.45,1]
"""

import dataclasses
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf.evaluation.tables import Table
from dscnn_tf.export.info import ModelInfo, find_model
from dscnn_tf.fusion.mirror import Look, SecondLook
from dscnn_tf.geometry import Array, whole_image
from dscnn_tf.metrics.pck import pck
from dscnn_tf.prediction.litert import LiteModel
from dscnn_tf.prediction.models import PoseModel, load_model
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.training.validation import People

RECORDS = flags.DEFINE_string("records", None, "The records to validate on.", required=True)
THRESHOLDS = flags.DEFINE_list("thresholds", "0.45,1", "Values of --second_look for int8.")


def poses(model: PoseModel, crops: Array) -> Look:
    found = [model(np.ascontiguousarray(crop), whole_image(crop)[None]) for crop in crops]
    joints, scores = map(np.concatenate, zip(*found, strict=True))
    return joints / crops.shape[1], scores


def main(_: list[str]) -> None:
    records, info = Path(RECORDS.value), ModelInfo.read(find_model("int8"))
    examples = read_examples(records, open_records(records), "validation")
    people = People.of(examples, info.recipe.network.crop_size)

    def int8(threshold: float) -> LiteModel:
        return LiteModel(find_model("int8"), dataclasses.replace(info, second_look=threshold))

    def row(name: str, share: float, look: Look) -> list[str]:
        return [name, f"{share:.0%}", f"{pck(look[0], people.joints, people.references, 0.2):.1f}"]

    first, mirrored = poses(int8(0), people.crops), poses(int8(0), people.crops[:, :, ::-1])
    always = SecondLook(1, info.skeleton.mirrored(), info.subject.reference_ratio)
    rows = [row("int8", 0, first), row("int8, by the SavedModel's rule", 1, always.merge(first, mirrored))]
    for threshold in map(float, THRESHOLDS.value):
        share = dataclasses.replace(always, threshold=threshold).wanted(first[1]).mean()
        rows.append(row(f"int8, at {threshold}", share, poses(int8(threshold), people.crops)))
    rows.append(row("default", 1, poses(load_model(None), people.crops)))
    print(Table(["Model", "People seen twice", "Validation PCK@0.2"], rows).markdown())


if __name__ == "__main__":
    app.run(main)
