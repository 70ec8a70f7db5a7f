"""How a new run begins: its first weights and its number of steps."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

import keras

from dscnn_tf import provenance
from dscnn_tf.errors import InputError, require
from dscnn_tf.hub import fetch_weights
from dscnn_tf.networks.weights import Weights, carry_over, load_imagenet
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.runtimes.savedmodel import open_savedmodel
from dscnn_tf.spec import MODEL, SHIPPED, ModelSpec, find_model
from dscnn_tf.training.recipe import Recipe, implied_softmax
from dscnn_tf.training.runs import RUN, Checkpoint, Run

_PASSES, _FEWEST_STEPS, _MOST_STEPS = 40, 600, 8000
_CROP = ("crop_size", "crop_width")
# The network settings that may differ from the start's.
_FREE = {"fast": ("dropout", "softmax", "part_zoom", *_CROP), "paper": ("dropout",)}


def plan_recipe(chosen: dict[str, Any], manifest: Manifest) -> Recipe:
    """The recipe for the settings that a user chose, with the start and the steps decided."""
    recipe = Recipe.of(**chosen)
    start = recipe.training.start
    if start == "auto":
        # The shipped model has already learnt LSP, so a run on LSP would show nothing of its own settings.
        fresh = recipe.training.imagenet or {"lsp", "lspet"} & set(manifest.formats)
        start = "imagenet" if fresh or _conflicts(chosen, _source("shipped").recipe) else "shipped"
    require(
        start == "imagenet" or not recipe.training.imagenet, f"--imagenet: has no use with --start={start}."
    )
    if start not in ("imagenet", "random"):
        source = _source(start)
        earlier = source.recipe
        for name in _conflicts(chosen, earlier):
            raise InputError(
                f"--{name}={chosen[name]}: {start} has {earlier.flat()[name]}. Pass --start=imagenet."
            )
        inherited = dataclasses.asdict(earlier.network)
        inherited["softmax"] = implied_softmax(chosen) or inherited["softmax"]
        # A crop that suits standing people suits no mouse, and --crop_size alone asks for a square.
        if source.subject.framing != manifest.subject.framing or "crop_size" in chosen:
            inherited = {name: value for name, value in inherited.items() if name not in _CROP}
        recipe = Recipe.of(**(inherited | chosen))
    suited = _PASSES * manifest.count("train") // recipe.training.batch_size
    return recipe.but(
        start=start, steps=recipe.training.steps or min(max(suited, _FEWEST_STEPS), _MOST_STEPS)
    )


def load_start(network: keras.Model, run: Run) -> None:
    """Gives a new network its first weights, and says where they came from."""
    start, imagenet, backbone = (
        run.recipe.training.start,
        run.recipe.training.imagenet,
        run.recipe.network.backbone,
    )
    if start == "random":
        origin = "random weights"
    elif start == "imagenet" and backbone == "alexnet" and not imagenet:
        origin = "random weights: --imagenet=FILE names AlexNet's"
    elif start == "imagenet":
        load_imagenet(network, fetch_weights(imagenet or f"timm/{backbone}.a1_in1k"))
        origin = f"ImageNet's {backbone}"
    else:
        skeleton, earlier = run.subject.skeleton, _source(start)
        kept = carry_over(network, skeleton, _weights(start), earlier.subject.skeleton)
        origin = f"{start} weights, with the heads of {len(kept)} of {len(skeleton)} joints"
    print(f"Starting from {origin}.", file=sys.stderr)


def list_training_photos(run: Run, records: Path, output: Path) -> None:
    """Notes the records' photos, and those that trained the first weights. Format version 1 lists none."""
    start = run.recipe.training.start
    folders = [records] if start in ("imagenet", "random") else [records, _folder(start)]
    lists = (provenance.training_photos(folder) or {provenance.INCOMPLETE} for folder in folders)
    provenance.write_training_photos(output, set().union(*lists))


def _conflicts(chosen: dict[str, Any], earlier: Recipe) -> list[str]:
    shape = dataclasses.asdict(earlier.network)
    free = _FREE[earlier.network.architecture]
    return [name for name in shape if name not in free and chosen.get(name, shape[name]) != shape[name]]


def _folder(start: str) -> Path:
    return SHIPPED / "savedmodel" if start == "shipped" else find_model(start)


def _source(start: str) -> Run:
    """The run that a start's weights come from."""
    folder = _folder(start)
    require(folder.is_dir(), f"--start={start}: must be auto, shipped, imagenet, random or a folder.")
    if (folder / RUN.file).is_file():
        return Run.read(folder)
    require(
        ModelSpec.read(folder).format == "savedmodel",
        f"--start={start}: only a run or a SavedModel can be trained further.",
    )
    return MODEL.read(folder, lambda content: Run.from_json(content | {"records": "", "fingerprint": ""}))


def _weights(start: str) -> Weights:
    """A SavedModel's are as training had them, but for the kernels' rounding to half precision."""
    if (_folder(start) / RUN.file).is_file():
        return Checkpoint.read(_folder(start)).result
    model = open_savedmodel(_folder(start))
    return {name: value.numpy() for name, value in model.signatures["weights"]().items()}
