"""What a second look is worth to an int8 model on the validation people, at each threshold.

python pipelines/compare_looks.py --records=records/lsp [--model=int8] [--thresholds=0,0.45,1]
"""

import dataclasses
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf.evaluation.tables import Table
from dscnn_tf.export.info import ModelInfo, find_model
from dscnn_tf.geometry import whole_image
from dscnn_tf.metrics.pck import pck
from dscnn_tf.prediction.litert import LiteModel
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.training.validation import People

RECORDS = flags.DEFINE_string("records", None, "The records to validate on.", required=True)
MODEL = flags.DEFINE_string("model", "int8", "An exported int8 model.")
THRESHOLDS = flags.DEFINE_list("thresholds", "0,0.45,1", "Values of --second_look.")


def main(_: list[str]) -> None:
    records, folder = Path(RECORDS.value), find_model(MODEL.value)
    info = ModelInfo.read(folder)
    side = info.recipe.network.crop_size
    people = People.of(read_examples(records, open_records(records), "validation"), side)
    rows = []
    for threshold in THRESHOLDS.value:
        model = LiteModel(folder, dataclasses.replace(info, second_look=float(threshold)))
        joints = np.concatenate([model(crop, whole_image(crop)[None])[0] for crop in people.crops]) / side
        rows.append([threshold, f"{pck(joints, people.joints, people.references, 0.2):.1f}"])
    print(Table(["Second look", "Validation PCK@0.2"], rows).markdown())


if __name__ == "__main__":
    app.run(main)
