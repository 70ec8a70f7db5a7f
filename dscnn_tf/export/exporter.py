"""From a run to an exported model, which is checked against the trained network before it appears."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from dscnn_tf import provenance
from dscnn_tf.artifacts import new_folder
from dscnn_tf.backend import quiet
from dscnn_tf.errors import require
from dscnn_tf.export.graph import pose_module
from dscnn_tf.export.litert import to_litert
from dscnn_tf.geometry import Array, whole_image
from dscnn_tf.media.crops import crop
from dscnn_tf.networks.weights import Weights, set_weights
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.runtimes import litert, load_runtime
from dscnn_tf.runtimes.savedmodel import open_savedmodel
from dscnn_tf.spec import MODEL, ModelSpec, refinements_for
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validation import People
from dscnn_tf.voting import likelihoods

_CALIBRATION, _CHECKED = 128, 8  # People.
_PAPER_CHUNK = 32  # Windows.
_FILES = (
    *(MODEL.file, f"assets/{provenance.FILE}", litert.FILE, "model.onnx"),
    *("saved_model.pb", "fingerprint.pb", "variables/variables.*"),
)
_TOLERANCE, _INT8_TOLERANCE = 0.02, 0.1


def export(
    run: Run,
    checkpoint: Checkpoint,
    output: Path,
    form: str,
    records: Path,
    overwrite: bool = False,
    second_look: float = 0,
    photos: frozenset[str] | None = None,
) -> float:
    """Writes the model, and returns how far it strays from the network.

    Only LiteRT reads the `records`. `photos` are the digests of those that trained the run, if known.
    """
    spec, weights = _spec(run, form, second_look), checkpoint.result
    with new_folder(output, _FILES, overwrite) as folder:
        if form == "litert":
            crops = _calibration_crops(spec, records)
            (folder / litert.FILE).write_bytes(to_litert(run, weights, crops))
        else:
            blotches = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
            crops = crop(blotches, whole_image(blotches), spec.size)[None]
            write = _write_onnx if form == "onnx" else _write_savedmodel
            write(run, spec, _rounded(weights), folder)
        difference = _difference(run, spec, weights, folder, crops[:_CHECKED])
        require(
            difference <= (_INT8_TOLERANCE if form == "litert" else _TOLERANCE),
            f"{output}: not written, since it differs from the trained network by {difference:.0%}.",
        )
        spec.write(folder, _provenance(run, checkpoint.step))
        if photos is not None:
            provenance.write_training_photos(folder / "assets", photos)
    return difference


def _spec(run: Run, form: str, second_look: float) -> ModelSpec:
    subject, network, grid = run.subject, run.recipe.network, run.grid()
    fast = network.architecture == "fast"
    require(
        fast or form == "savedmodel",
        f"--format={form}: takes only the `fast` network. Export `paper` as a SavedModel.",
    )
    require(0 <= second_look <= 1, f"--second_look={second_look}: must be from 0 to 1.")
    if second_look:
        require(fast, "--second_look: takes only the `fast` network.")
        require(
            run.recipe.pairs.mirror and subject.skeleton.flip_pairs,
            "--second_look: the run never saw a mirrored subject. It needs flip pairs and --mirror.",
        )
    return ModelSpec(
        format=form,
        skeleton=subject.skeleton,
        framing=subject.framing,
        refinements=refinements_for(subject.framing, subject.frame_share),
        size=network.input_size,
        grid=grid,
        softmax=network.softmax,
        reference=subject.reference_ratio,
        chunk=len(grid.windows()) if fast else _PAPER_CHUNK,
        second_look=second_look,
        masked=subject.framing == "person" and run.recipe.pairs.boxed > 0,
    )


def _provenance(run: Run, step: int) -> dict[str, Any]:
    recipe = run.recipe.flat()
    for name in ("start", "imagenet"):  # A model is passed around; the folders it came from are private.
        recipe[name] = Path(recipe[name]).name
    return {"subject": run.subject.to_json(), "recipe": recipe, "step": step}


def _rounded(weights: Weights) -> Weights:
    """The kernels as a SavedModel stores them. ONNX gets the same, or a close choice could tip otherwise."""
    return {
        name: value.astype(np.float16).astype(np.float32) if value.ndim > 1 else value
        for name, value in weights.items()
    }


def _write_onnx(run: Run, _: ModelSpec, weights: Weights, folder: Path) -> None:
    from dscnn_tf.export.onnx import to_onnx  # These two need the `onnx` extra.
    from dscnn_tf.runtimes.onnx import FILE

    (folder / FILE).write_bytes(to_onnx(run, weights))


def _write_savedmodel(run: Run, spec: ModelSpec, weights: Weights, folder: Path) -> None:
    module, signatures = pose_module(run, spec, weights)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with quiet():
        tf.saved_model.save(module, str(folder), signatures, options)


def _calibration_crops(spec: ModelSpec, records: Path) -> Array:
    require(
        records.is_dir(),
        f"{records}: no such folder. int8 is calibrated on the run's records: pass --records.",
    )
    manifest = open_records(records)
    require(
        manifest.subject.skeleton.joints == spec.skeleton.joints,
        f"{records}: its skeleton is not the run's. Name the records that the run was trained on.",
    )
    return People.of(
        itertools.islice(read_examples(records, manifest, "train"), _CALIBRATION), spec.size
    ).crops


def _difference(run: Run, spec: ModelSpec, weights: Weights, folder: Path, crops: Array) -> float:
    """The worst of the mean errors in likelihoods and offsets, at each joint's best window, and in fusion."""
    windows, errors = spec.grid.windows(), []
    if spec.chunks == 1:
        found = load_runtime(folder, spec)(crops)
        fused = run.fuse(found["logits"], found["offsets"])[0]
        errors.append(np.median(np.abs(found["joints"] - fused)))  # Rounding can tip a close choice.
    else:  # All the windows would take minutes.
        model, chunk = open_savedmodel(folder), spec.chunks // 3
        scored = model.signatures["score"](crops=crops, chunk=np.int32(chunk))
        found = {name: value.numpy() for name, value in scored.items()}
        windows = windows[chunk * spec.chunk : (chunk + 1) * spec.chunk]
    network = run.network()
    set_weights(network, weights)
    trained = network({"crop": crops, "windows": np.tile(windows, (len(crops), 1, 1))})
    expected, got = (likelihoods(np.asarray(x["logits"]), spec.softmax) for x in (trained, found))
    best = np.maximum(expected, got).argmax(axis=-1)[..., None]
    moved = np.abs(found["offsets"] - trained["offsets"]).max(axis=-1).swapaxes(1, 2)
    errors += [np.take_along_axis(error, best, axis=-1).mean() for error in (np.abs(got - expected), moved)]
    # A crop of nobody gives every joint a likelihood near 0, whatever the weights, so the logits count too.
    errors.append(np.abs(found["logits"] - trained["logits"]).mean() / max(1, np.abs(found["logits"]).max()))
    return float(np.max(errors))
