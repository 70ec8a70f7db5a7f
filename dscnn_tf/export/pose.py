"""A trained pose model on its way into a model's folder: its spec, its calibration, and its check."""

import itertools
from pathlib import Path

import numpy as np

from dscnn_tf import upright
from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.networks.weights import Weights, set_weights
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.runtimes import load_runtime
from dscnn_tf.runtimes.savedmodel import open_savedmodel
from dscnn_tf.spec import ModelSpec, refinements_for
from dscnn_tf.training.runs import Run
from dscnn_tf.training.validation import People
from dscnn_tf.voting import likelihoods

_CALIBRATION = 128  # People.
_PAPER_CHUNK = 32  # Windows.


def spec_of(run: Run, form: str, second_look: float) -> ModelSpec:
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
        whole_frames=subject.framing == "person" or subject.whole_frames,
        stands_up=fast and subject.framing == "person" and upright.has_trunk(subject.skeleton),
        patch_scale=run.recipe.pairs.patch_scale,
    )


def calibration_crops(spec: ModelSpec, records: Path) -> Array:
    manifest = open_records(records)
    require(
        manifest.subject.skeleton.joints == spec.skeleton.joints,
        f"{records}: its skeleton is not the run's. Name the records that the run was trained on.",
    )
    examples = itertools.islice(read_examples(records, manifest, "train"), _CALIBRATION)
    return People.of(examples, spec.size, spec.patch_scale).crops


def difference(run: Run, spec: ModelSpec, weights: Weights, folder: Path, crops: Array) -> float:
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
