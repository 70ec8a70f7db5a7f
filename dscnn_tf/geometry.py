"""Points, boxes and the patch frame (Eqs. 1, 2, 5).

Points are (x, y) and boxes (x0, y0, x1, y1), in continuous pixels of the image as a viewer shows it: the
first pixel covers [0, 1) x [0, 1). NaN marks a joint without a label.

Shapes everywhere: N people, B people in a batch, L joints, K windows or patches, H x W a crop.
"""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]  # (height, width, 3), RGB
Size = tuple[int, int]  # Width and height, in pixels.

PADDING = (124, 116, 104)  # What a crop shows beyond its image: ImageNet's mean colour.
FILL = 0.75  # The share of a body patch's side that the joints usually span, as in an LSP photo.
JOINT_SPAN = 0.9  # The share of a tight box that the joints span: feet and hands reach further.
PATCH_SCALE = JOINT_SPAN / FILL  # From a tight box to its body patch.
_SPANS = np.kron([[1, -1], [-1, 1]], np.eye(2)).astype(np.float32)  # From a box to (-w, -h, w, h).


def whole_image(image: Image) -> Array:
    """The box that covers an image, (4,)."""
    return np.array([0, 0, image.shape[1], image.shape[0]], np.float32)


def centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Array) -> Array:
    """Widths and heights, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def squares(centre: Array, side: Array | float) -> Array:
    """Squares of the given centres (..., 2) and sides (...), as (..., 4)."""
    half = np.asarray(side)[..., None] / 2
    return np.concatenate([centre - half, centre + half], axis=-1).astype(np.float32)


def fitted(boxes: Array, aspect: float = 1.0, scale: float = 1.0) -> Array:
    """Boxes extended about their centres to that width over height (section 4), then scaled."""
    shape = np.array([aspect, 1])
    half = (sizes(boxes) / shape).max(axis=-1, keepdims=True) * shape * scale / 2
    return np.concatenate([centres(boxes) - half, centres(boxes) + half], axis=-1).astype(np.float32)


def scaled(boxes: Array, scale: float) -> Array:
    """Boxes (..., 4), or tensors of them, scaled about their centres."""
    return boxes + (boxes @ _SPANS) * ((scale - 1) / 2)


def squared(boxes: Array, scale: float = 1.0) -> Array:
    return fitted(boxes, 1, scale)


def grown(box: Array, margin: float) -> Array:
    """A box (4,) with a margin all around, which is a share of its long side."""
    return box + margin * sizes(box).max() * np.array([-1, -1, 1, 1])


def labelled(joints: Array) -> Array:
    """Which joints have a label, (..., L)."""
    return np.asarray(np.isfinite(joints).all(axis=-1))


def bounds(joints: Array) -> Array:
    """The tight box around the labelled joints, (..., 4)."""
    return np.concatenate([np.fmin.reduce(joints, axis=-2), np.fmax.reduce(joints, axis=-2)], axis=-1)


def tight_box(joints: Array) -> Array:
    """The box that a detector would give a subject with these joints, (..., 4)."""
    box = bounds(joints)
    span = sizes(box).max(axis=-1, keepdims=True)
    margin = (np.maximum(span, FILL) / JOINT_SPAN - span) / 2  # Even one joint's body patch is a pixel wide.
    return box + margin * np.array([-1, -1, 1, 1])


def patch_around(boxes: Array, aspect: float = 1.0, scale: float = PATCH_SCALE) -> Array:
    """The body patches that frame tight boxes (..., 4) as training usually does."""
    return fitted(boxes, aspect, scale)


def body_patch(joints: Array, aspect: float = 1.0, scale: float = PATCH_SCALE) -> Array:
    """The body patch that frames these joints as training usually does, (..., 4)."""
    return patch_around(tight_box(joints), aspect, scale)


def to_patch_frame(joints: Array, patches: Array) -> Array:
    """Joint positions relative to each patch, (K, L, 2); inside is [-0.5, 0.5] (Eq. 1)."""
    return (joints - centres(patches)[..., None, :]) / sizes(patches)[..., None, :]


def from_patch_frame(offsets: Array, patches: Array) -> Array:
    """The inverse of `to_patch_frame`."""
    return offsets * sizes(patches)[..., None, :] + centres(patches)[..., None, :]


def inside(offsets: Array) -> Array:
    """Which joints lie in each patch, (K, L); an unlabelled one does not (Eq. 2)."""
    return (np.abs(offsets[..., 0]) <= 0.5) & (np.abs(offsets[..., 1]) <= 0.5)


def nearest_joint(offsets: Array) -> Array:
    """Each patch's class, (K,): 0 with no joint inside, else 1 + the joint nearest its centre (Eq. 5)."""
    within = inside(offsets)
    distances = np.where(within, offsets[..., 0] ** 2 + offsets[..., 1] ** 2, np.inf)
    return np.where(within.any(axis=-1), distances.argmin(axis=-1) + 1, 0)


def pairwise_iou(first: Array, second: Array, xp: ModuleType = np) -> Array:
    """Intersection over union of each box of `first` (A, 4) with each of `second` (B, 4), as (A, B)."""
    across, down = (
        xp.minimum(first[:, None, n + 2], second[:, n + 2]) - xp.maximum(first[:, None, n], second[:, n])
        for n in (0, 1)
    )
    shared, areas = xp.maximum(across, 0) * xp.maximum(down, 0), xp.prod(sizes(second), axis=-1)
    return shared / xp.maximum(xp.prod(sizes(first), axis=-1)[:, None] + areas - shared, 1e-9)


def nms(similarity: Array, scores: Array, threshold: float) -> list[int]:
    """Non-maximum suppression: the indices, best first, that are like no better one that is kept.

    `similarity` (N, N) is IoU for boxes, or OKS for poses.
    """
    kept, suppressed = [], np.zeros(len(scores), bool)
    for index in np.argsort(-scores, kind="stable").tolist():
        if not suppressed[index]:
            kept.append(index)
            suppressed |= similarity[:, index] > threshold
    return kept


def distinct(boxes: Array, scores: Array, threshold: float) -> Array:
    """The indices, best first, of the boxes that have an area and that NMS keeps."""
    real = np.flatnonzero(sizes(boxes).min(axis=-1) > 0)
    return real[nms(pairwise_iou(boxes[real], boxes[real]), scores[real], threshold)]


def flipped(shares: Array) -> Array:
    """Points (..., 2), in shares of a picture's width and height, as they lie in its mirror image."""
    return shares * np.array([-1, 1], np.float32) + np.array([1, 0], np.float32)
