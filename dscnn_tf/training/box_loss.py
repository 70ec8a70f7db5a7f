"""A detector's loss, with task-aligned assignment (Feng et al., 2021).

Each subject takes the cells within it that already score and frame it best. They learn its box, by the
generalised IoU, and a score that says how well they frame it. Every other cell learns a score of 0.
"""

from keras import ops

from dscnn_tf.cells import STRIDES
from dscnn_tf.geometry import centres, sizes
from dscnn_tf.networks.layers import Tensor
from dscnn_tf.records.mosaics import IGNORED, SUBJECT

_CELLS = 10  # For each subject.
_SCORE_POWER, _IOU_POWER = 0.5, 6.0
_BOX_WEIGHT = 4.0
_TINY = 1e-9


def box_loss(truth: Tensor, cells: Tensor) -> Tensor:
    """From a `MosaicDrawer`'s boxes (B, G, 5), and the placed cells (B, A, 8) of `build_detector`."""
    truth = truth[:, : ops.maximum(ops.max(ops.count_nonzero(truth[..., 4], axis=-1)), 1)]
    boxes, kinds = truth[..., :4], truth[..., 4:]
    logits, found = cells[..., 0], cells[..., 1:5]
    x, y = (cells[:, None, :, axis] for axis in (5, 6))
    middle, reach = centres(boxes), ops.maximum(sizes(boxes), STRIDES[0] + 1) / 2  # Each gets a cell.
    inside = (ops.abs(x - middle[..., :1]) < reach[..., :1]) & (ops.abs(y - middle[..., 1:]) < reach[..., 1:])

    targets, owners = _assign(boxes, inside & (kinds == SUBJECT), *map(ops.stop_gradient, (logits, found)))
    counted = (targets > 0) | ~ops.any(inside & (kinds == IGNORED), axis=1)
    scores = ops.where(counted, ops.binary_crossentropy(targets, logits, from_logits=True), 0)
    misses = targets * (1 - _overlap(ops.take_along_axis(boxes, owners[..., None], axis=1), found, True))
    return ops.sum(scores + _BOX_WEIGHT * misses) / ops.maximum(ops.sum(targets), 1)


def _assign(boxes: Tensor, eligible: Tensor, logits: Tensor, found: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's target score, and its subject, (B, A). `eligible` is (B, G, A)."""
    ious = ops.where(eligible, _overlap(boxes[:, :, None], found[:, None]) + 1e-3, 0)
    alignment = ops.sigmoid(logits)[:, None] ** _SCORE_POWER * ious**_IOU_POWER
    chosen = eligible & (alignment >= ops.top_k(alignment, _CELLS)[0][..., -1:])
    ious = ops.where(chosen, ious, 0)
    alignment = ops.where(chosen & (ious == ops.max(ious, axis=1, keepdims=True)), alignment, 0)
    scale = ops.max(ious, axis=-1, keepdims=True) / (ops.max(alignment, axis=-1, keepdims=True) + _TINY**3)
    return ops.minimum(ops.max(alignment * scale, axis=1), 1), ops.argmax(ious, axis=1)


def _overlap(first: Tensor, second: Tensor, generalised: bool = False) -> Tensor:
    """The IoU of boxes. The generalised one is less by the share of their hull that neither covers."""
    a, b = ops.unstack(first, 4, axis=-1), ops.unstack(second, 4, axis=-1)
    across, down = (ops.relu(ops.minimum(a[n + 2], b[n + 2]) - ops.maximum(a[n], b[n])) for n in (0, 1))
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - across * down + _TINY
    if not generalised:
        return across * down / union
    width, height = (ops.maximum(a[n + 2], b[n + 2]) - ops.minimum(a[n], b[n]) for n in (0, 1))
    return across * down / union + union / (width * height + _TINY) - 1
