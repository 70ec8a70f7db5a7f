"""The SavedModel's graph: from pixels and boxes to joints, and each stage on its own."""

import keras
import numpy as np
import tensorflow as tf

from dscnn_tf.fusion.fuse import as_pixels, heatmaps
from dscnn_tf.geometry import PADDING, Size, centres, sizes
from dscnn_tf.networks.weights import Weights, fold, name_of
from dscnn_tf.spec import ModelSpec
from dscnn_tf.training.runs import Run

Tensors = dict[str, tf.Tensor]


def pose_module(
    run: Run, spec: ModelSpec, weights: Weights
) -> tuple[tf.Module, dict[str, tf.types.experimental.ConcreteFunction]]:
    """What `tf.saved_model.save` takes: a module and its signatures."""
    joints, grid, windows = len(spec.skeleton), spec.grid, spec.grid.windows()
    fast = run.recipe.network.architecture == "fast"
    network = run.network(folded=True, grid=grid if fast else None)
    halved = {name: value.astype(np.float16) if value.ndim > 1 else value for name, value in weights.items()}
    image, boxes = (
        tf.TensorSpec((None, None, 3), tf.uint8, "image"),
        tf.TensorSpec((None, 4), tf.float32, "boxes"),
    )
    crops = tf.TensorSpec((None, *spec.size[::-1], 3), tf.uint8, "crops")
    logits = tf.TensorSpec((None, len(windows), joints + 1), tf.float32, "logits")
    offsets = tf.TensorSpec((None, len(windows), joints, 2), tf.float32, "offsets")

    # Constants, not variables: the runtime widens and folds them once, not at every call.
    @tf.function(input_signature=[], autograph=False)
    def stored() -> Tensors:
        return {name: tf.constant(value) for name, value in halved.items()}

    @tf.function(input_signature=[image, boxes], autograph=False)
    def crop(image: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        one, patches = tf.TensorSpec(crops.shape[1:], tf.uint8), _fitted(boxes, spec.aspect)
        return {
            "crops": tf.map_fn(lambda patch: _crop(image, patch, spec.size), patches, fn_output_signature=one)
        }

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
        return _placed(*run.fuse(logits, offsets), _fitted(boxes, spec.aspect))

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

    @tf.function(input_signature=[image, boxes], autograph=False)
    def poses(image: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        count = tf.shape(boxes)[0]
        some = tf.pad(boxes, [[0, tf.maximum(1 - count, 0)], [0, 0]])  # Not every op takes an empty batch.
        people = crop(image, some)["crops"]
        if spec.second_look:  # Everyone is read twice: a branch would hold the weights twice.
            people = tf.concat([people, tf.reverse(people, [2])], 0)
        each = {one.name: tf.TensorSpec([None, *one.shape[2:]]) for one in (logits, offsets)}
        scored = (
            score(people, 0)
            if fast
            else tf.map_fn(in_chunks, people, fn_output_signature=each, parallel_iterations=1)
        )
        pose = _flip_tested(run, spec, scored) if spec.second_look else run.fuse(**scored)
        return {name: value[:count] for name, value in _placed(*pose, _fitted(some, spec.aspect)).items()}

    functions = {
        "serving_default": poses,
        "crop": crop,
        "score": score,
        "fuse": place,
        "heatmaps": heat,
        "weights": stored,
    }
    return tf.Module(), {name: function.get_concrete_function() for name, function in functions.items()}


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


def _fitted(boxes: tf.Tensor, aspect: float) -> tf.Tensor:
    """`geometry.fitted` in TensorFlow. No patch is empty."""
    shape = np.array([aspect, 1], np.float32)
    half = tf.maximum(tf.reduce_max(sizes(boxes) / shape, axis=-1, keepdims=True), 1e-3) * shape / 2
    return tf.concat([centres(boxes) - half, centres(boxes) + half], axis=-1)


def _crop(image: tf.Tensor, patch: tf.Tensor, size: Size) -> tf.Tensor:
    """`media.crops.crop` in TensorFlow: no aliasing, and padding beyond the image."""
    corner, far, step = (
        patch[1::-1],
        patch[:1:-1],
        (sizes(patch) / np.array(size, np.float32))[::-1],
    )  # Rows first, from here on.
    limit = tf.cast(tf.shape(image)[:2], tf.float32)
    low = tf.clip_by_value(tf.floor(corner - step - 1), 0, limit - 1)
    high = tf.clip_by_value(tf.math.ceil(far + step + 1), low + 1, limit)
    region = tf.slice(
        image, [*tf.unstack(tf.cast(low, tf.int32)), 0], [*tf.unstack(tf.cast(high - low, tf.int32)), 3]
    )
    pixels = tf.raw_ops.ScaleAndTranslate(
        images=region[None],
        size=size[::-1],
        scale=1 / step,
        translation=(low - corner) / step,
        kernel_type="triangle",
    )[0]
    starts = [corner[axis] + step[axis] * tf.range(size[1 - axis], dtype=tf.float32) for axis in (0, 1)]
    rows, columns = (
        (start > -1e-3) & (start + step[axis] < limit[axis] + 1e-3) for axis, start in enumerate(starts)
    )
    return tf.cast(
        tf.where((rows[:, None] & columns)[..., None], pixels + 0.5, np.array(PADDING, np.float32)), tf.uint8
    )
