"""Pictures and counts of a set of records' patches (Figures 2 and 3)."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.crops import crop
from dscnn_tf.media.drawing import draw_pose, paint_label
from dscnn_tf.progress import progress
from dscnn_tf.records import proposals
from dscnn_tf.records.example import Example
from dscnn_tf.skeleton import Skeleton

SIDE = 192  # Of one picture, in pixels.
MU2 = (1.0, 1.5, 2.0)


def captioned(picture: Image, text: str) -> Image:
    canvas = np.ascontiguousarray(picture)
    paint_label(canvas, text, np.zeros(4))
    return canvas


def label_picture(example: Example, skeleton: Skeleton) -> Image:
    patch = geometry.patch_around(example.box)
    joints = (geometry.to_patch_frame(example.joints, patch) + 0.5) * SIDE
    return draw_pose(crop(example.image(), patch, (SIDE, SIDE)), skeleton, joints)


def pair_picture(body: Image, window: Array, text: str) -> Image:
    """A part patch, and beside it the body patch, dimmed outside the mask. `window` is in shares."""
    part = window * np.tile(body.shape[1::-1], 2)
    x0, y0, x1, y1 = np.maximum(np.round(part), 0).astype(int)
    dimmed = body // 3
    dimmed[y0:y1, x0:x1] = body[y0:y1, x0:x1]
    views = ((body, part), (dimmed, geometry.squared(geometry.whole_image(body))))
    return captioned(np.hstack([crop(image, patch, (SIDE, SIDE)) for image, patch in views]), text)


def patches_per_joint(examples: Sequence[Example], mu1: float) -> Array:
    """For each of `MU2`, the mean number of part patches that cover a labelled joint, (3, L).

    Records keep only their best patches, so the proposals are sought again.
    """
    counts = np.zeros((len(MU2), len(examples[0].joints)))
    for example in progress(examples, desc="proposals", unit="person"):
        pool = proposals.propose(example.image(), example.joints, example.reference)
        for row, mu2 in enumerate(MU2):
            counts[row] += proposals.coverage(
                proposals.part_patches(pool, example.reference, mu1, mu2), example.joints
            )
    return counts / np.maximum(sum(geometry.labelled(example.joints) for example in examples), 1)


def write_coverage(path: Path, counts: Array, skeleton: Skeleton) -> None:
    from matplotlib.figure import Figure

    figure = Figure((max(6, 0.6 * len(skeleton)), 4), dpi=100, layout="constrained")
    axes, places = figure.add_subplot(ylabel="Part patches for a person"), np.arange(len(skeleton))
    for row, mu2 in enumerate(MU2):
        axes.bar(places + (row - 1) / 4, counts[row], 1 / 4, label=f"mu2 = {mu2}")
    axes.set_xticks(places, skeleton.joints, rotation=45, ha="right", parse_math=False)
    figure.legend(loc="outside upper center", ncols=len(MU2), frameon=False)
    with warnings.catch_warnings(action="ignore"):  # The font may lack a letter of a joint's name.
        figure.savefig(path)
