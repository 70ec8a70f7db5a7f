"""From a run to an exported model, which is checked against the trained network before it appears."""

import itertools
from dataclasses import dataclass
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
from dscnn_tf.fusion.fuse import fuse
from dscnn_tf.fusion.mirror import SecondLook
from dscnn_tf.geometry import Array
from dscnn_tf.networks.weights import Weights, set_weights
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validation import People

_CALIBRATION = 128  # People.
_FILES = (MODEL.file, LITERT_FILE, "saved_model.pb", "fingerprint.pb", "variables/variables.*")
_TOLERANCE = {"savedmodel": 0.02, "litert": 0.1}


@dataclass(frozen=True)
class Answer:
    """What a written model says of some crops, in some of its windows. Joints need all the windows."""

    crops: Array
    windows: slice
    logits: Array
    offsets: Array
    joints: Array | None = None  # In units of the crop's side.
    mirror: SecondLook | None = None  # If the joints are of one person, whose two looks are the crops.


def export(
    run: Run,
    checkpoint: Checkpoint,
    output: Path,
    form: str,
    records: Path,
    overwrite: bool = False,
    second_look: float = 0,
) -> float:
    """Writes the model, and returns how far it strays from the network. Only LiteRT reads the `records`."""
    info = ModelInfo(form, run.subject, run.recipe, checkpoint.step, second_look)
    require(
        form == "savedmodel" or run.recipe.network.architecture == "fast",
        "--format=litert: takes only the `fast` network. Export `paper` as a SavedModel.",
    )
    if second_look:
        require(run.recipe.network.architecture == "fast", "--second_look: takes only the `fast` network.")
        require(
            run.recipe.pairs.mirror and info.skeleton.flip_pairs,
            "--second_look: the run never saw a mirrored subject. It needs flip pairs and --mirror.",
        )
    with new_folder(output, _FILES, overwrite) as folder:
        if form == "savedmodel":
            answer = _savedmodel(info, checkpoint.weights, folder)
        else:
            answer = _litert(info, checkpoint.weights, folder, records)
        difference = _difference(run, checkpoint.weights, answer)
        require(
            difference <= _TOLERANCE[form],
            f"{output}: not written, since it differs from the trained network by {difference:.0%}.",
        )
        info.write(folder)
    return difference


def _difference(run: Run, weights: Weights, answer: Answer) -> float:
    """The worst of the mean errors in likelihoods and offsets, at each joint's best window, and in fusion."""
    network = run.network()
    set_weights(network, weights)
    windows = np.tile(run.grid().windows()[answer.windows], (len(answer.crops), 1, 1))
    trained = network.predict_on_batch({"crop": answer.crops, "windows": windows})
    expected, found = (scipy.special.softmax(x, -1)[..., 1:] for x in (trained["logits"], answer.logits))
    best = np.maximum(expected, found).argmax(axis=1)[:, None]
    errors = [
        np.take_along_axis(error, best, axis=1).mean()
        for error in (np.abs(found - expected), np.abs(answer.offsets - trained["offsets"]).max(axis=-1))
    ]
    if answer.joints is not None:  # The median, since rounding can tip a close choice between windows.
        fused, scores = map(np.asarray, fuse(answer.logits, answer.offsets, run.grid(), run.recipe.fusion))
        if answer.mirror:
            fused = answer.mirror.merge((fused[:1], scores[:1]), (fused[1:], scores[1:]))[0]
        errors.append(np.median(np.abs(answer.joints - fused)))
    return float(np.max(errors))


def _savedmodel(info: ModelInfo, weights: Weights, folder: Path) -> Answer:
    write_savedmodel(*pose_module(info, weights), folder)
    model = open_savedmodel(folder)
    blotches = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    scene = {"image": cv2.resize(blotches, (200, 200)), "boxes": tf.constant([[0.0, 0, 200, 200]])}
    crops, chunk = model.signatures["crop"](**scene)["crops"], info.chunks // 3
    if mirror := info.mirror():
        crops = tf.concat([crops, crops[:, :, ::-1]], 0)
    scored = model.signatures["score"](crops=crops, chunk=tf.constant(chunk))
    joints = (
        model.signatures["serving_default"](**scene)["joints"].numpy() / 200 if info.chunks == 1 else None
    )
    windows = slice(chunk * info.chunk, (chunk + 1) * info.chunk)
    return Answer(crops.numpy(), windows, scored["logits"].numpy(), scored["offsets"].numpy(), joints, mirror)


def _litert(info: ModelInfo, weights: Weights, folder: Path, records: Path) -> Answer:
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
        found = [model(crop=crop[None]) for crop in crops[:8]]
    outputs = {name: np.concatenate([one[name] for one in found]) for name in found[0]}
    return Answer(crops[:8], slice(None), outputs["logits"], outputs["offsets"], outputs["joints"])
