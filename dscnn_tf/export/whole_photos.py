"""The SavedModel's way from encoded photos to everyone's pose, which is `Predictor`'s."""

from collections.abc import Callable

import tensorflow as tf
from keras import ops

from dscnn_tf import cells, ranking
from dscnn_tf.export import pixels
from dscnn_tf.export.decoding import decode
from dscnn_tf.geometry import scaled, sizes
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.spec import MASK_MARGIN, DetectorSpec, ModelSpec

Tensors = dict[str, tf.Tensor]
Poses = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], Tensors]  # From an image, patches, and what each shows.
Detect = Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]  # From an image to its boxes and confidences.


def detecting(spec: DetectorSpec, network: Callable[[tf.Tensor], Tensors]) -> Detect:
    """`SmallDetector`, with only the boxes that count."""

    def detect(image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        whole, looks = pixels.whole_image(image), []
        for side in spec.sides:
            size = cells.input_size(whole[2:], side, ops)
            image = pixels.crop(image, pixels.whole_image(image), tf.cast(size, tf.int32))
            looks.append(cells.decoded(network(image[None])["cells"][0], size, side < spec.side, ops))
        boxes, confidences = (tf.concat(each, 0) for each in zip(*looks, strict=True))
        kept = tf.image.non_max_suppression(
            boxes, confidences, cells.MOST_CANDIDATES, cells.SAME_SUBJECT, spec.min_score
        )
        voters = tf.where(confidences >= spec.least_score, confidences, 0.0)
        return cells.voted(tf.gather(boxes, kept), boxes, voters, ops) * tf.tile(whole[2:], [2]), tf.gather(
            confidences, kept
        )

    return detect


def detected(
    image: tf.Tensor, spec: ModelSpec, poses: Poses, detect: Detect, detector: DetectorSpec
) -> Tensors:
    """The poses that pass the detector's thresholds and that NMS keeps, the best first."""
    boxes, confidences = detect(image)
    large = tf.reduce_prod(sizes(boxes), axis=-1) >= detector.least_area
    boxes, confidences = boxes[large], confidences[large]
    shown = pixels.grown(boxes, MASK_MARGIN) if spec.masked else 0 * boxes + pixels.whole_image(image)
    found = _scored(poses(image, scaled(boxes, spec.patch_scale), shown), boxes, confidences)
    visible = tf.cast(found["scores"] >= VISIBLE, tf.float32)
    believed = (found["pose_scores"] >= detector.min_pose_score) & (tf.reduce_max(visible, axis=-1) > 0)
    believed &= tf.reduce_min(sizes(boxes), axis=-1) > 0
    kept = tf.image.non_max_suppression_overlaps(
        ranking.pairwise_oks(found["joints"], visible, boxes, spec.skeleton, ops),
        tf.where(believed, found["pose_scores"], -1.0),
        cells.MOST_CANDIDATES,
        ranking.SAME_POSE,
        0.0,
    )
    return {name: tf.gather(value, kept) for name, value in found.items()}


def in_whole_image(image: tf.Tensor, spec: ModelSpec, poses: Poses) -> Tensors:
    """The pose of an image's one subject."""
    whole = pixels.whole_image(image)[None]

    def look(passes: tf.Tensor, patch: tf.Tensor, _: Tensors) -> tuple[tf.Tensor, tf.Tensor, Tensors]:
        found = poses(image, patch, whole)
        found = {name: tf.ensure_shape(found[name], value.shape) for name, value in blank.items()}
        return passes + 1, scaled(pixels.tight_box(found["joints"]), spec.patch_scale), found

    blank = {"joints": tf.zeros((1, len(spec.skeleton), 2)), "scores": tf.zeros((1, len(spec.skeleton)))}
    *_, found = tf.while_loop(lambda passes, *_: passes <= spec.refinements, look, (0, whole, blank))
    return _scored(found, whole, tf.ones(1))


def each_photo(images: tf.Tensor, joints: int, find: Callable[[tf.Tensor], Tensors]) -> Tensors:
    """What is found in each encoded image, padded with zeros to the most that any has, and their `count`."""
    shapes = {"joints": (joints, 2), "scores": (joints,), "boxes": (4,), "pose_scores": ()}
    found = tf.map_fn(
        lambda encoded: {
            name: tf.ensure_shape(value, (None, *shapes[name]))
            for name, value in find(decode(encoded)).items()
        },
        images,
        fn_output_signature={
            name: tf.RaggedTensorSpec((None, *shape), tf.float32, 0) for name, shape in shapes.items()
        },
        parallel_iterations=1,
    )
    count = tf.cast(found["boxes"].row_lengths(), tf.int32)
    return {name: value.to_tensor() for name, value in found.items()} | {"count": count}


def _scored(found: Tensors, boxes: tf.Tensor, confidences: tf.Tensor) -> Tensors:
    return found | {"boxes": boxes, "pose_scores": ranking.pose_scores(found["scores"], confidences, ops)}
