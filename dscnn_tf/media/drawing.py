"""Skeletons drawn on images."""

import cv2
import numpy as np

from dscnn_tf.geometry import Array, Image, bounds, labelled, sizes
from dscnn_tf.skeleton import Skeleton

Colour = tuple[int, int, int]

# Told apart with any common kind of colour blindness. Left and right are the subject's own.
LEFT: Colour = (255, 140, 0)
RIGHT: Colour = (0, 170, 255)
MIDDLE: Colour = (255, 255, 255)
VISIBLE = 0.3  # The least score of a joint that counts as seen.

_OUTLINE: Colour = (20, 20, 20)
_SHIFT = 3  # OpenCV draws at this many binary places below a pixel.


def draw_pose(image: Image, skeleton: Skeleton, joints: Array, scores: Array | None = None) -> Image:
    """A copy of the image with a pose (L, 2) on it, less the joints that are NaN or score below `VISIBLE`."""
    canvas = image.copy()
    paint_pose(canvas, skeleton, joints, scores)
    return canvas


def paint_pose(canvas: Image, skeleton: Skeleton, joints: Array, scores: Array | None = None) -> None:
    """`draw_pose`, in place."""
    joints = np.asarray(joints, np.float64)
    shown = labelled(joints) & (True if scores is None else np.asarray(scores) >= VISIBLE)
    if not shown.any():
        return
    extent = min(sizes(bounds(joints[shown])).max(), max(canvas.shape))
    width = max(1, round(extent / 90), round(max(canvas.shape) / 500))
    points = {int(joint): _fixed_point(joints[joint]) for joint in np.flatnonzero(shown)}
    colours = _joint_colours(skeleton)
    limbs = [(a, b) for a, b in skeleton.limbs if shown[a] and shown[b]]
    for a, b in limbs:
        cv2.line(canvas, points[a], points[b], _OUTLINE, width + 1 + width // 2, cv2.LINE_AA, _SHIFT)
    for a, b in limbs:
        colour = colours[a] if colours[a] == colours[b] else MIDDLE
        cv2.line(canvas, points[a], points[b], colour, width, cv2.LINE_AA, _SHIFT)
    for joint, point in points.items():
        cv2.circle(canvas, point, (width + 2) << _SHIFT, _OUTLINE, cv2.FILLED, cv2.LINE_AA, _SHIFT)
        cv2.circle(canvas, point, (width + 1) << _SHIFT, colours[joint], cv2.FILLED, cv2.LINE_AA, _SHIFT)


def paint_label(canvas: Image, text: str, box: Array) -> None:
    """Writes above a box's top left corner, or as near to it as the image allows."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.5, max(canvas.shape) / 1200)
    thickness = round(1 + scale)
    (width, height), below = cv2.getTextSize(text, font, scale, thickness)
    x = int(max(0, min(box[0], canvas.shape[1] - width)))
    y = int(max(height + below, min(box[1], canvas.shape[0]) - below))
    cv2.rectangle(canvas, (x, y - height - below), (x + width, y + below), _OUTLINE, cv2.FILLED)
    cv2.putText(canvas, text, (x, y), font, scale, MIDDLE, thickness, cv2.LINE_AA)


def sheet(pictures: list[Image], columns: int) -> Image:
    """Pictures of one size, in rows."""
    columns = min(columns, len(pictures))
    cells = [*pictures, *[np.full_like(pictures[0], 255)] * (-len(pictures) % columns)]
    return np.vstack([np.hstack(cells[row : row + columns]) for row in range(0, len(cells), columns)])


def _joint_colours(skeleton: Skeleton) -> list[Colour]:
    colours = [MIDDLE] * len(skeleton)
    for pair in skeleton.flip_pairs:
        left, right = sorted(pair, key=lambda joint: skeleton.joints[joint].lower())  # "l" comes before "r".
        colours[left], colours[right] = LEFT, RIGHT
    return colours


def _fixed_point(point: Array) -> tuple[int, int]:
    x, y = np.round(np.clip(point - 0.5, -1e6, 1e6) * 2**_SHIFT)  # OpenCV's origin is a pixel's centre.
    return int(x), int(y)
