"""Object proposals from Edge Boxes, and the part and body patches among them (Eqs. 3 and 4)."""

import cv2
import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image

_LSP_EXTENT = 130  # Proposals are sought with the joints spanning this many pixels, as in an LSP photo.
_SMALLEST_AREA = 200  # At that scale, under a tenth of a usual d(J) squared.
_MOST = 2000
CONTEXT = 2.0  # The side of the square that matters around a person, over the span of their joints.


def span(joints: Array, reference: float) -> float:
    """The long side of the joints' box, but at least d(J): only a hand or a head may be labelled."""
    return max(float(geometry.sizes(geometry.bounds(joints)).max()), reference)


def surroundings(image: Image, joints: Array, reference: float) -> Array:
    """The part of the image around the joints, as a box of whole pixels that is never empty."""
    box = geometry.squares(geometry.centres(geometry.bounds(joints)), CONTEXT * span(joints, reference))
    limit = np.array(image.shape[1::-1])
    low = np.clip(np.floor(box[:2]), 0, limit - 1)
    return np.concatenate([low, np.clip(np.ceil(box[2:]), low + 1, limit)]).astype(int)


def propose(image: Image, joints: Array, reference: float) -> Array:
    """Category-independent boxes (P, 4) of whole pixels around a person, best first."""
    x0, y0, x1, y1 = surroundings(image, joints, reference)
    scale = min(1.0, _LSP_EXTENT / span(joints, reference))
    size = np.maximum(np.round(np.array([x1 - x0, y1 - y0]) * scale), 1).astype(int)
    region = cv2.resize(image[y0:y1, x0:x1], size.tolist(), interpolation=cv2.INTER_AREA)
    finder = cv2.ximgproc.createEdgeBoxes(maxBoxes=_MOST, minBoxArea=_SMALLEST_AREA)
    found = np.array(finder.getBoundingBoxes(*_thin_edges(region))[0], float).reshape(-1, 4)
    corner = found[:, :2] - 1  # OpenCV keeps MATLAB's origin here.
    boxes = np.column_stack([corner, corner + found[:, 2:]]) / scale + (x0, y0, x0, y0)
    return np.clip(np.round(boxes), 0, (x1, y1, x1, y1)).astype(np.float32)


def _thin_edges(image: Array) -> tuple[Array, Array]:
    """One-pixel edges with strengths in [0, 1], and their normals in [0, pi). No model file is needed."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (0, 0), 1.0)
    dx, dy = cv2.spatialGradient(grey)
    strength = np.hypot(dx, dy, dtype=np.float32)
    ridges = cv2.Canny(dx, dy, 10, 10, L2gradient=True) > 0
    edges = ridges * strength / max(float(strength.max()), 1.0)
    return edges.astype(np.float32), np.arctan2(dy, dx, dtype=np.float32) % np.float32(np.pi)


def part_patches(proposals: Array, reference: float, mu1: float, mu2: float) -> Array:
    """The proposals whose area is between mu1 and mu2 times d(J) squared (Eq. 3)."""
    area = geometry.sizes(proposals).prod(axis=-1)
    return proposals[(mu1 * reference**2 <= area) & (area <= mu2 * reference**2)]


def body_patches(proposals: Array, joints: Array) -> Array:
    """The proposals that hold every labelled joint (Eq. 4)."""
    known = joints[geometry.labelled(joints)]
    return proposals[geometry.inside(geometry.to_patch_frame(known, proposals)).all(axis=-1)]


def coverage(parts: Array, joints: Array) -> Array:
    """How many part patches have each joint as the nearest one inside them, (L,) (Figure 3)."""
    classes = geometry.nearest_joint(geometry.to_patch_frame(joints, parts))
    return np.bincount(classes, minlength=len(joints) + 1)[1:]
