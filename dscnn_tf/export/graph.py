"""The SavedModel's graph: from pixels and boxes to joints, and each stage on its own."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from dscnn_tf import upright
from dscnn_tf.export import pixels, whole_photos
from dscnn_tf.export.whole_photos import Poses, Tensors
from dscnn_tf.fusion.fuse import as_pixels, heatmaps
from dscnn_tf.geometry import sizes
from dscnn_tf.networks.weights import Weights, fold, name_of
from dscnn_tf.spec import DetectorSpec, ModelSpec
from dscnn_tf.training.runs import DetectorRun, Run

Functions = dict[str, Any]  # Each is a `tf.function`, by the name of its signature.


def halved(weights: Weights) -> Weights:
    """The weights as a SavedModel stores them."""
    return {name: value.astype(np.float16) if value.ndim > 1 else value for name, value in weights.items()}


def detector_functions(run: DetectorRun, weights: Weights) -> Functions:
    network, stored = run.network(folded=True), _stored(weights)

    @tf.function(input_signature=[tf.TensorSpec((None, None, None, 3), tf.uint8, "image")], autograph=False)
    def cells(image: tf.Tensor) -> Tensors:
        return _call(network, stored(), {"image": image})

    return {"cells": cells, "detector_weights": stored}


def pose_functions(
    run: Run, spec: ModelSpec, weights: Weights, detector: tuple[DetectorSpec, Functions] | None
) -> Functions:
    joints, grid, windows = len(spec.skeleton), spec.grid, spec.grid.windows()
    fast = run.recipe.network.architecture == "fast"
    network = run.network(folded=True, grid=grid if fast else None)
    stored = _stored(weights)
    image, boxes = (
        tf.TensorSpec((None, None, 3), tf.uint8, "image"),
        tf.TensorSpec((None, 4), tf.float32, "boxes"),
    )
    crops = tf.TensorSpec((None, *spec.size[::-1], 3), tf.uint8, "crops")
    logits = tf.TensorSpec((None, len(windows), joints + 1), tf.float32, "logits")
    offsets = tf.TensorSpec((None, len(windows), joints, 2), tf.float32, "offsets")

    def cropped(image: tf.Tensor, patches: tf.Tensor, shown: tf.Tensor, turns: tf.Tensor) -> tf.Tensor:
        def one(look: tuple[tf.Tensor, ...]) -> tf.Tensor:
            view, corner = pixels.cut_out(image, look[1])
            size = tf.where(look[2] % 2 == 0, spec.size, spec.size[::-1])
            return pixels.turned(pixels.crop(view, look[0] - tf.tile(corner, [2]), size), look[2])

        made = tf.map_fn(one, (patches, shown, turns), fn_output_signature=tf.uint8)
        return tf.ensure_shape(made, crops.shape)

    @tf.function(input_signature=[image, boxes], autograph=False)
    def crop(image: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        whole, unturned = 0 * boxes + pixels.whole_image(image), tf.zeros(tf.shape(boxes)[0], tf.int32)
        return {"crops": cropped(image, pixels.fitted(boxes, spec.aspect), whole, unturned)}

    @tf.function(input_signature=[crops, tf.TensorSpec((), tf.int32, "chunk")], autograph=False)
    def score(crops: tf.Tensor, chunk: tf.Tensor) -> Tensors:
        inputs = {"crop": crops}
        if not fast:
            some = tf.constant(windows)[chunk * spec.chunk : (chunk + 1) * spec.chunk]
            inputs["windows"] = tf.tile(some[None], [tf.shape(crops)[0], 1, 1])
        outputs = _call(network, stored(), inputs)
        return {name: outputs[name] for name in ("logits", "offsets")}

    @tf.function(input_signature=[logits, offsets, boxes], autograph=False)
    def place(logits: tf.Tensor, offsets: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        return _placed(*run.fuse(logits, offsets), pixels.fitted(boxes, spec.aspect))

    @tf.function(input_signature=[logits], autograph=False)
    def heat(logits: tf.Tensor) -> Tensors:
        return {"heatmaps": as_pixels(heatmaps(logits, grid, spec.softmax), grid, spec.size)}

    def in_chunks(person: tf.Tensor) -> Tensors:
        def more(chunk: tf.Tensor, done: Tensors) -> tuple[tf.Tensor, Tensors]:
            scored = score(person[None], chunk)
            return chunk + 1, {name: tf.concat([done[name], scored[name][0]], 0) for name in done}

        shapes = {one.name: tf.TensorShape([None, *one.shape[2:]]) for one in (logits, offsets)}
        start = (tf.constant(0), {name: tf.zeros([0, *shape[1:]]) for name, shape in shapes.items()})
        return tf.while_loop(
            lambda chunk, _: chunk < spec.chunks,
            more,
            start,
            (tf.TensorShape([]), shapes),
            parallel_iterations=1,
        )[1]

    def read(image: tf.Tensor, boxes: tf.Tensor, shown: tf.Tensor, turns: tf.Tensor) -> Tensors:
        patches = pixels.fitted(boxes, tf.where(turns[:, None] % 2 == 0, spec.aspect, 1 / spec.aspect))
        people = cropped(image, patches, shown, turns)
        if spec.second_look:  # Everyone is read twice: a branch would hold the weights twice.
            people = tf.concat([people, tf.reverse(people, [2])], 0)
        each = {one.name: tf.TensorSpec([None, *one.shape[2:]]) for one in (logits, offsets)}
        scored = (
            score(people, 0)
            if fast
            else tf.map_fn(in_chunks, people, fn_output_signature=each, parallel_iterations=1)
        )
        shares, scores = _flip_tested(run, spec, scored) if spec.second_look else run.fuse(**scored)
        return _placed(upright.turned_back(shares, turns[:, None], keras.ops), scores, patches)

    @tf.function(input_signature=[image, boxes, tf.TensorSpec(boxes.shape, name="shown")], autograph=False)
    def poses(image: tf.Tensor, boxes: tf.Tensor, shown: tf.Tensor) -> Tensors:
        def chosen(which: tf.Tensor, turns: tf.Tensor) -> Tensors:
            return read(image, tf.gather(boxes, which), tf.gather(shown, which), turns)

        return _stood_up(spec, tf.shape(boxes)[0], chosen)

    @tf.function(input_signature=[image, boxes], autograph=False)
    def in_patches(image: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        return poses(image, boxes, 0 * boxes + pixels.whole_image(image))

    stages = {"crop": crop, "score": score, "fuse": place, "heatmaps": heat, "weights": stored}
    if detector or (spec.framing == "frame" and spec.whole_frames):
        stages["people"] = _people(spec, poses, detector)
    return {"serving_default": in_patches, **stages}


def _stood_up(spec: ModelSpec, count: tf.Tensor, read: Callable[[tf.Tensor, tf.Tensor], Tensors]) -> Tensors:
    """The estimator's pass over everyone, then over those who are not upright. One loop holds one network."""

    def one_pass(passes: tf.Tensor, which: tf.Tensor, turns: tf.Tensor, found: Tensors) -> tuple[Any, ...]:
        new = read(which, turns)
        better = upright.is_better(new["scores"], tf.gather(found["scores"], which), keras.ops)
        found = {
            name: tf.tensor_scatter_nd_update(value, which[better][:, None], new[name][better])
            for name, value in found.items()
        }
        if spec.stands_up:
            turns = tf.cast(upright.turns(new["joints"], new["scores"], spec.skeleton, keras.ops), tf.int32)
        return passes + 1, which[turns > 0], turns[turns > 0], found

    shapes = {"joints": (len(spec.skeleton), 2), "scores": (len(spec.skeleton),)}
    blank, some = {name: tf.zeros([count, *shape]) for name, shape in shapes.items()}, tf.TensorShape([None])
    return tf.while_loop(
        lambda passes, which, *_: (passes < 2) & (tf.size(which) > 0),
        one_pass,
        (tf.constant(0), tf.range(count), tf.zeros(count, tf.int32), blank),
        (tf.TensorShape([]), some, some, {name: some + shape for name, shape in shapes.items()}),
    )[-1]


def _people(spec: ModelSpec, poses: Poses, detector: tuple[DetectorSpec, Functions] | None) -> Any:
    def find(image: tf.Tensor) -> Tensors:
        if not detector:
            return whole_photos.in_whole_image(image, spec, poses)
        detect = whole_photos.detecting(detector[0], detector[1]["cells"])
        return whole_photos.detected(image, spec, poses, detect, detector[0])

    @tf.function(input_signature=[tf.TensorSpec((None,), tf.string, "images")], autograph=False)
    def people(images: tf.Tensor) -> Tensors:
        return whole_photos.each_photo(images, len(spec.skeleton), find)

    return people


def _stored(weights: Weights) -> Any:
    """Constants, not variables: the runtime widens and folds them once, not at every call."""

    @tf.function(input_signature=[], autograph=False)
    def stored() -> Tensors:
        return {name: tf.constant(value) for name, value in halved(weights).items()}

    return stored


def _call(network: keras.Model, weights: Tensors, inputs: Tensors) -> Tensors:
    folded = fold({name: tf.cast(value, tf.float32) for name, value in weights.items()})
    values = [(variable, folded[name_of(variable)]) for variable in network.weights]
    with keras.StatelessScope(values):
        return network(inputs)


def _flip_tested(run: Run, spec: ModelSpec, scored: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
    """The estimator's flip test, of crops that are followed by their mirror images."""
    voting = spec.voting(keras.ops)
    first, second = ({name: tf.split(value, 2)[half] for name, value in scored.items()} for half in (0, 1))
    joints, scores = run.fuse(**first)
    votes = [voting.votes(**first), voting.unflipped(voting.votes(**second), spec.skeleton.mirrored())]
    unsure = (voting.sureness(first["logits"], scores) <= spec.second_look)[:, None]
    elected, elected_scores = voting.elect(votes)
    return tf.where(unsure[..., None], elected, joints), tf.where(unsure, elected_scores, scores)


def _placed(joints: tf.Tensor, scores: tf.Tensor, patches: tf.Tensor) -> Tensors:
    return {"joints": patches[:, None, :2] + joints * sizes(patches)[:, None], "scores": scores}
