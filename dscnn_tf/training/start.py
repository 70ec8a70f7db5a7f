"""How a new run begins: its first weights and its number of steps."""

import dataclasses
from pathlib import Path
from typing import Any

import keras

from dscnn_tf import provenance
from dscnn_tf.cells import STRIDES
from dscnn_tf.errors import InputError, require
from dscnn_tf.hub import fetch_weights
from dscnn_tf.networks.backbones import MOBILENET
from dscnn_tf.networks.weights import carry_over, load_imagenet, set_weights
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.training.recipe import DetectorRecipe, Recipe, implied_softmax
from dscnn_tf.training.runs import DetectorRun, Run
from dscnn_tf.training.sources import Source

_PASSES, _FEWEST_STEPS, _MOST_STEPS = 40, 600, 8000
_DETECTOR_PASSES, _FEWEST_DETECTOR_STEPS = 10, 300  # A mosaic shows several subjects.
# A detector's size is the one at which a subject's joints span about so many pixels, or more for people.
_PEOPLE_SIZE, _SUBJECT_SPAN, _DETECTOR_SIZES = 384, 36, (256, 1024)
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
        start = "imagenet" if fresh or _conflicts(chosen, Source("shipped", Run).run().recipe) else "shipped"
    _require_use_of_imagenet(start, recipe.training.imagenet)
    if start not in ("imagenet", "random"):
        source = Source(start, Run).run()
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
    suited = _PASSES * manifest.distinct // recipe.training.batch_size
    return recipe.but(
        start=start, steps=recipe.training.steps or min(max(suited, _FEWEST_STEPS), _MOST_STEPS)
    )


def plan_detector_recipe(chosen: dict[str, Any], manifest: Manifest) -> DetectorRecipe:
    """The same for a detector, with its size decided too."""
    require(
        manifest.scene_count("train"),
        "--task=detector: the records hold no whole photos. LSP and FLIC leave bystanders unlabelled, and so "
        "give none. For other labels, run `dscnn preprocess` again.",
    )
    recipe, subject = DetectorRecipe.of(**chosen), manifest.subject
    start = recipe.training.start
    if start == "auto":
        start = "imagenet" if recipe.training.imagenet else "shipped"
    _require_use_of_imagenet(start, recipe.training.imagenet)
    earlier = None if start in ("imagenet", "random") else Source(start, DetectorRun).run()
    cells = round(_SUBJECT_SPAN / max(subject.frame_share, 1e-3) / STRIDES[-1])
    size = min(max(cells * STRIDES[-1], _DETECTOR_SIZES[0]), _DETECTOR_SIZES[1])
    if subject.framing == "person":
        size = max(size, _PEOPLE_SIZE)
    if earlier and start != "shipped" and earlier.subject.skeleton.joints == subject.skeleton.joints:
        size = earlier.recipe.network.detector_size
    suited = _DETECTOR_PASSES * manifest.distinct // recipe.training.batch_size
    return recipe.but(
        start=start,
        steps=recipe.training.steps or min(max(suited, _FEWEST_DETECTOR_STEPS), _MOST_STEPS),
        detector_size=recipe.network.detector_size or size,
    )


def _require_use_of_imagenet(start: str, imagenet: str) -> None:
    require(start == "imagenet" or not imagenet, f"--imagenet: has no use with --start={start}.")


def load_detector_start(network: keras.Model, run: DetectorRun) -> str:
    """Gives a new detector its first weights, and returns where they came from."""
    start = run.recipe.training.start
    if start == "imagenet":
        load_imagenet(network, fetch_weights(run.recipe.training.imagenet or MOBILENET))
        return "ImageNet's MobileNetV4"
    if start != "random":
        set_weights(network, Source(start, DetectorRun).weights())
    return f"{start} weights"


def load_start(network: keras.Model, run: Run) -> str:
    """Gives a new network its first weights, and returns where they came from."""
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
        skeleton, earlier = run.subject.skeleton, Source(start, Run)
        kept = carry_over(network, skeleton, earlier.weights(), earlier.run().subject.skeleton)
        origin = f"{start} weights, with the heads of {len(kept)} of {len(skeleton)} joints"
    return origin


def list_training_photos(run: Run | DetectorRun, records: Path, output: Path) -> None:
    """Notes the records' photos, and those that trained the first weights. Format version 1 lists none."""
    start = run.recipe.training.start
    folders = [records] if start in ("imagenet", "random") else [records, Source(start, type(run)).folder]
    lists = (provenance.training_photos(folder) or {provenance.INCOMPLETE} for folder in folders)
    provenance.write_training_photos(output, set().union(*lists))


def _conflicts(chosen: dict[str, Any], earlier: Recipe) -> list[str]:
    shape = dataclasses.asdict(earlier.network)
    free = _FREE[earlier.network.architecture]
    return [name for name in shape if name not in free and chosen.get(name, shape[name]) != shape[name]]
