"""How a new run begins: its first weights and its number of steps."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

import keras

from dscnn_tf.errors import InputError, require
from dscnn_tf.export.info import ModelInfo, find_model
from dscnn_tf.export.savedmodel import stored_weights
from dscnn_tf.hub import fetch_weights
from dscnn_tf.networks.weights import Weights, carry_over, load_imagenet
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.training.recipe import Recipe
from dscnn_tf.training.runs import RUN, Checkpoint, Run

_PASSES, _FEWEST_STEPS, _MOST_STEPS = 40, 600, 8000
_SHAPELESS = ("dropout",)  # Network settings that the weights do not depend on.


def plan_recipe(chosen: dict[str, Any], manifest: Manifest) -> Recipe:
    """The recipe for the settings that a user chose, with the start and the steps decided."""
    recipe = Recipe.of(**chosen)
    start = recipe.training.start
    if start == "auto":
        # The shipped model has already learnt LSP, so a run on LSP would show nothing of its own settings.
        fresh = recipe.training.imagenet or {"lsp", "lspet"} & set(manifest.formats)
        start = "imagenet" if fresh or _conflicts(chosen, _described("shipped")) else "shipped"
    require(
        start == "imagenet" or not recipe.training.imagenet, f"--imagenet: has no use with --start={start}."
    )
    if start not in ("imagenet", "random"):
        earlier = _described(start)
        for name in _conflicts(chosen, earlier):
            raise InputError(
                f"--{name}={chosen[name]}: {start} has {earlier.flat()[name]}. Pass --start=imagenet."
            )
        recipe = Recipe.of(**(dataclasses.asdict(earlier.network) | chosen))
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


def _conflicts(chosen: dict[str, Any], earlier: Recipe) -> list[str]:
    shape = dataclasses.asdict(earlier.network)
    return [name for name in shape if name not in _SHAPELESS and chosen.get(name, shape[name]) != shape[name]]


def _folder(start: str) -> Path:
    return find_model(None if start == "shipped" else start)


def _source(start: str) -> Run | ModelInfo:
    require(_folder(start).is_dir(), f"--start={start}: must be auto, shipped, imagenet, random or a folder.")
    if (_folder(start) / RUN.file).is_file():
        return Run.read(_folder(start))
    info = ModelInfo.read(_folder(start))
    require(
        info.format == "savedmodel",
        f"--start={start}: an int8 model cannot be trained. Name a run or a SavedModel.",
    )
    return info


def _described(start: str) -> Recipe:
    return _source(start).recipe


def _weights(start: str) -> Weights:
    if isinstance(_source(start), Run):
        return Checkpoint.read(_folder(start)).weights
    return stored_weights(_folder(start))
