"""The SavedModel's graph: from pixels and boxes to joints, and each stage on its own."""

import keras
import numpy as np
import tensorflow as tf

from dscnn_tf.export.info import ModelInfo
from dscnn_tf.fusion.fuse import fuse, heatmaps
from dscnn_tf.fusion.mirror import Look
from dscnn_tf.geometry import PADDING
from dscnn_tf.networks.build import build_network
from dscnn_tf.networks.weights import Weights, fold, name_of

Tensors = dict[str, tf.Tensor]


def pose_module(
    info: ModelInfo, weights: Weights
) -> tuple[tf.Module, dict[str, tf.types.experimental.ConcreteFunction]]:
    """What `tf.saved_model.save` takes: a module and its signatures."""
    settings, joints, grid = info.recipe.network, len(info.skeleton), info.grid()
    fast, side, windows = settings.architecture == "fast", settings.crop_size, grid.windows()
    network = build_network(settings, joints, folded=True, grid=grid if fast else None)
    halved = {name: value.astype(np.float16) if value.ndim > 1 else value for name, value in weights.items()}
    image, boxes = (
        tf.TensorSpec((None, None, 3), tf.uint8, "image"),
        tf.TensorSpec((None, 4), tf.float32, "boxes"),
    )
    crops = tf.TensorSpec((None, side, side, 3), tf.uint8, "crops")
    logits = tf.TensorSpec((None, len(windows), joints + 1), tf.float32, "logits")
    offsets = tf.TensorSpec((None, len(windows), joints, 2), tf.float32, "offsets")

    # Constants, not variables: the runtime widens and folds them once, not at every call.
    @tf.function(input_signature=[], autograph=False)
    def stored() -> Tensors:
        return {name: tf.constant(value) for name, value in halved.items()}

    @tf.function(input_signature=[image, boxes], autograph=False)
    def crop(image: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        one = tf.TensorSpec((side, side, 3), tf.uint8)
        return {"crops": tf.map_fn(lambda box: _crop(image, box, side), boxes, fn_output_signature=one)}

    @tf.function(input_signature=[crops, tf.TensorSpec((), tf.int32, "chunk")], autograph=False)
    def score(crops: tf.Tensor, chunk: tf.Tensor) -> Tensors:
        inputs = {"crop": crops}
        if not fast:
            some = tf.constant(windows)[chunk * info.chunk : (chunk + 1) * info.chunk]
            inputs["windows"] = tf.tile(some[None], [tf.shape(crops)[0], 1, 1])
        outputs = _call(network, stored(), inputs)
        return {name: outputs[name] for name in ("logits", "offsets")}

    @tf.function(input_signature=[logits, offsets, boxes], autograph=False)
    def place(logits: tf.Tensor, offsets: tf.Tensor, boxes: tf.Tensor) -> Tensors:
        return _placed(fuse(logits, offsets, grid, info.recipe.fusion), boxes)

    @tf.function(input_signature=[logits], autograph=False)
    def heat(logits: tf.Tensor) -> Tensors:
        cells, maps = grid.cells(side), heatmaps(tf.nn.softmax(logits), grid)
        return {"heatmaps": tf.gather(tf.gather(maps, cells, axis=2), cells, axis=3)}

    def in_chunks(person: tf.Tensor) -> Tensors:
        def more(chunk: tf.Tensor, done: Tensors) -> tuple[tf.Tensor, Tensors]:
            scored = score(person[None], chunk)
            return chunk + 1, {name: tf.concat([done[name], scored[name][0]], 0) for name in done}

        shapes = {spec.name: tf.TensorShape([None, *spec.shape[2:]]) for spec in (logits, offsets)}
        start = (tf.constant(0), {name: tf.zeros([0, *shape[1:]]) for name, shape in shapes.items()})
        return tf.while_loop(
            lambda chunk, _: chunk < info.chunks,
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
        if mirror := info.mirror():  # Everyone is read twice: a branch would hold the weights twice.
            people = tf.concat([people, tf.reverse(people, [2])], 0)
        each = {spec.name: tf.TensorSpec([None, *spec.shape[2:]]) for spec in (logits, offsets)}
        scored = (
            score(people, 0)
            if fast
            else tf.map_fn(in_chunks, people, fn_output_signature=each, parallel_iterations=1)
        )
        look = fuse(scored["logits"], scored["offsets"], grid, info.recipe.fusion)
        if mirror:
            first, second = zip(*(tf.split(part, 2) for part in look), strict=True)
            look = mirror.merge(first, second, tf.experimental.numpy)
        return {name: value[:count] for name, value in _placed(look, some).items()}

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


def _placed(look: Look, boxes: tf.Tensor) -> Tensors:
    corner, length = _square(boxes)
    return {"joints": corner[:, None] + look[0] * length[:, None], "scores": look[1]}


def _square(boxes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The top left corners (..., 2) and sides (..., 1) of boxes squared about their centres."""
    length = tf.maximum(tf.reduce_max(boxes[..., 2:] - boxes[..., :2], axis=-1, keepdims=True), 1e-3)
    return (boxes[..., :2] + boxes[..., 2:] - length) / 2, length


def _crop(image: tf.Tensor, box: tf.Tensor, side: int) -> tf.Tensor:
    """`media.crops.crop` in TensorFlow: no aliasing, and padding beyond the image."""
    corner, length = _square(box)
    corner, step = corner[::-1], length / side  # Rows first, from here on.
    size = tf.cast(tf.shape(image)[:2], tf.float32)
    low = tf.clip_by_value(tf.floor(corner - step - 1), 0, size - 1)
    high = tf.clip_by_value(tf.math.ceil(corner + length + step + 1), low + 1, size)
    region = tf.slice(
        image, [*tf.unstack(tf.cast(low, tf.int32)), 0], [*tf.unstack(tf.cast(high - low, tf.int32)), 3]
    )
    pixels = tf.raw_ops.ScaleAndTranslate(
        images=region[None],
        size=[side, side],
        scale=tf.tile(1 / step, [2]),
        translation=(low - corner) / step,
        kernel_type="triangle",
    )[0]
    centres = corner[:, None] + step * (np.arange(side, dtype=np.float32) + 0.5)
    rows, columns = tf.unstack((centres > 0) & (centres < size[:, None]))
    return tf.cast(
        tf.where((rows[:, None] & columns)[..., None], pixels + 0.5, np.array(PADDING, np.float32)), tf.uint8
    )
