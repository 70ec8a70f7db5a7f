"""Skeletons drawn on images."""

import functools
import math

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from dscnn_tf.geometry import Array, Image, bounds, labelled, sizes
from dscnn_tf.skeleton import Skeleton

Colour = tuple[int, int, int]

# Told apart with any common kind of colour blindness. Left and right are the subject's own.
LEFT: Colour = (255, 140, 0)
RIGHT: Colour = (0, 170, 255)
MIDDLE: Colour = (255, 255, 255)
VISIBLE = 0.3  # The least score of a joint that counts as seen.

_OUTLINE: Colour = (20, 20, 20)
_RADIUS = 1 / 170  # Half of a limb's width, as a share of the subject's length.
_THINNEST = 0.55  # The least such radius, in pixels.
_DOT = 2.2  # A joint's radius, as a multiple of its limbs'.
_LEAST_TEXT = 13  # Pixels.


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
    radius = _RADIUS * min(sizes(bounds(joints[shown])).max(), max(canvas.shape))
    colours = joint_colours(skeleton)
    limbs = {(a, b): math.dist(joints[a], joints[b]) for a, b in skeleton.limbs if shown[a] and shown[b]}
    radii = {}  # Less where a joint's limbs are all short, so that a face's points stay apart.
    for joint in np.flatnonzero(shown).tolist():
        longest = max((length for limb, length in limbs.items() if joint in limb), default=math.inf)
        radii[joint] = max(min(radius, longest / 12), radius / 2, _THINNEST)
    for a, b in limbs:
        colour = colours[a] if colours[a] == colours[b] else MIDDLE
        _paint_stroke(canvas, joints[a], joints[b], min(radii[a], radii[b]), colour)
    for joint, own in radii.items():
        _paint_stroke(canvas, joints[joint], joints[joint], _DOT * own, colours[joint])


def paint_label(canvas: Image, text: str, box: Array) -> None:
    """Writes above a box's top left corner, or as near as the image allows, sized to the box."""
    label = _label(text, max(_LEAST_TEXT, round(min(sizes(box).max() / 12, max(canvas.shape) / 40))))
    height, width = np.minimum(label.shape[:2], canvas.shape[:2])
    x = int(np.clip(box[0], 0, canvas.shape[1] - width))
    y = int(np.clip(box[1] - height, 0, canvas.shape[0] - height))
    canvas[y : y + height, x : x + width] = label[:height, :width]


def sheet(pictures: list[Image], columns: int) -> Image:
    """Pictures of one size, in rows."""
    columns = min(columns, len(pictures))
    cells = [*pictures, *[np.full_like(pictures[0], 255)] * (-len(pictures) % columns)]
    return np.vstack([np.hstack(cells[row : row + columns]) for row in range(0, len(cells), columns)])


def joint_colours(skeleton: Skeleton) -> list[Colour]:
    """Each joint's colour, by its side."""
    colours = [MIDDLE] * len(skeleton)
    for pair in skeleton.flip_pairs:
        left, right = sorted(pair, key=lambda joint: skeleton.joints[joint].lower())  # "l" comes before "r".
        colours[left], colours[right] = LEFT, RIGHT
    return colours


@functools.lru_cache(64)
def _label(text: str, size: int) -> Image:
    font, margin = ImageFont.load_default(size), size // 5
    _, top, right, bottom = map(int, font.getbbox(text))
    label = PIL.Image.new("RGB", (right + 2 * margin, bottom - top + 2 * margin), _OUTLINE)
    ImageDraw.Draw(label).text((margin, margin - top), text, MIDDLE, font)
    return np.asarray(label)


def _paint_stroke(canvas: Image, start: Array, end: Array, radius: float, colour: Colour) -> None:
    """A smooth, outlined line with round ends, which is a dot if its ends meet.

    Pillow's lines are jagged, and drawing them enlarged costs time by the area around a pose. This visits
    only a band of pixels along the line, and shades each by its distance from it.
    """
    if abs(end[1] - start[1]) > abs(end[0] - start[0]):
        canvas, start, end = canvas.swapaxes(0, 1), start[::-1], end[::-1]
    (x0, y0), (x1, y1) = sorted([start.tolist(), end.tolist()])
    across, down = x1 - x0, y1 - y0
    reach = 1.5 * radius + 0.75  # Where the outline has faded.
    x = np.arange(
        int(np.clip(x0 - reach, 0, canvas.shape[1])), int(np.clip(x1 + reach + 1, 0, canvas.shape[1]))
    )
    slope = down / across if across else 0
    half = math.ceil(reach * math.hypot(1, slope)) + 1
    y = np.floor(y0 + (x + 0.5 - x0) * slope)[:, None] + np.arange(-half, half + 1)
    right, below = x[:, None] + 0.5 - x0, y + 0.5 - y0
    along = np.clip((right * across + below * down) / (across**2 + down**2 or 1), 0, 1)
    distances = np.sqrt((right - along * across) ** 2 + (below - along * down) ** 2)
    near = (distances < reach) & (y >= 0) & (y < canvas.shape[0])
    pixels, distances = (y[near].astype(int), x[near.nonzero()[0]]), distances[near, None].astype(np.float32)
    shade = canvas[pixels].astype(np.float32)
    for edge, paint in ((reach, _OUTLINE), (radius + 0.5, colour)):
        shade += np.clip(np.float32(edge) - distances, 0, 1) * (np.array(paint, np.float32) - shade)
    canvas[pixels] = shade + 0.5
