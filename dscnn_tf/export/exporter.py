"""From a run to an exported model, which is checked against the trained network before it appears."""

import itertools
from pathlib import Path

import cv2
import numpy as np
import scipy.special
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf.artifacts import new_folder
from dscnn_tf.backend import quiet
from dscnn_tf.errors import require
from dscnn_tf.export.graph import pose_module
from dscnn_tf.export.info import LITERT_FILE, MODEL, ModelInfo
from dscnn_tf.export.litert import to_litert
from dscnn_tf.export.savedmodel import open_savedmodel, write_savedmodel
from dscnn_tf.geometry import Array
from dscnn_tf.networks.weights import Weights, set_weights
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validation import People

_CALIBRATION = 128  # People.
_TOLERANCE = {"savedmodel": 0.02, "litert": 0.15}  # The mean share of a window's likelihood that may move.


def export(
    run: Run, checkpoint: Checkpoint, output: Path, form: str, records: Path, overwrite: bool = False
) -> float:
    """Writes the model, and returns how far it strays from the network. Only LiteRT reads the `records`."""
    info = ModelInfo(form, run.subject, run.recipe, checkpoint.step)
    require(
        form == "savedmodel" or run.recipe.network.architecture == "fast",
        "--format=litert: takes only the `fast` network. Export `paper` as a SavedModel.",
    )
    with new_folder(output, MODEL.file, overwrite) as folder:
        if form == "savedmodel":
            crops, logits = _savedmodel(info, checkpoint.weights, folder)
        else:
            crops, logits = _litert(info, checkpoint.weights, folder, records)
        network = run.network()
        set_weights(network, checkpoint.weights)
        windows = np.tile(info.grid().windows()[: logits.shape[1]], (len(crops), 1, 1))
        expected = network.predict_on_batch({"crop": crops, "windows": windows})["logits"]
        moved = np.abs(scipy.special.softmax(logits, -1) - scipy.special.softmax(expected, -1)).sum(-1) / 2
        require(
            moved.mean() <= _TOLERANCE[form],
            f"{output}: not written: its likelihoods differ from the trained ones by {moved.mean():.0%}.",
        )
        info.write(folder)
    return float(moved.mean())


def _savedmodel(info: ModelInfo, weights: Weights, folder: Path) -> tuple[Array, Array]:
    """Writes it; returns crops, and the logits that it gives for their first chunk of windows."""
    write_savedmodel(*pose_module(info, weights), folder)
    model = open_savedmodel(folder)
    blotches = cv2.resize(
        np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8), (200, 200)
    )
    crops = model.signatures["crop"](image=blotches, boxes=tf.constant([[0.0, 0, 200, 200]]))["crops"]
    return crops.numpy(), model.signatures["score"](crops=crops, chunk=tf.constant(0))["logits"].numpy()


def _litert(info: ModelInfo, weights: Weights, folder: Path, records: Path) -> tuple[Array, Array]:
    require(
        records.is_dir(),
        f"{records}: no such folder. int8 is calibrated on the run's records: pass --records.",
    )
    manifest = open_records(records)
    require(
        manifest.subject.skeleton.joints == info.skeleton.joints,
        f"{records}: its skeleton is not the run's. Name the records that the run was trained on.",
    )
    examples = itertools.islice(read_examples(records, manifest, "train"), _CALIBRATION)
    crops = People.of(examples, info.recipe.network.crop_size).crops
    (folder / LITERT_FILE).write_bytes(to_litert(info, weights, crops))
    with quiet():
        model = Interpreter(str(folder / LITERT_FILE)).get_signature_runner()
        return crops[:8], np.concatenate([model(crop=crop[None])["logits"] for crop in crops[:8]])
