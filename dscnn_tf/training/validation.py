"""How well a network in training places the joints of held-out people."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from keras import ops

from dscnn_tf import geometry
from dscnn_tf.fusion.fuse import as_pixels, fuse, heatmaps
from dscnn_tf.fusion.grid import FusionSettings, Grid
from dscnn_tf.geometry import Array
from dscnn_tf.media.crops import patch_to_crop, transform, warp
from dscnn_tf.media.drawing import draw_pose
from dscnn_tf.metrics.pck import pck
from dscnn_tf.networks.layers import Tensor
from dscnn_tf.records.example import Example
from dscnn_tf.skeleton import Skeleton

Scorer = Callable[[dict[str, Array]], dict[str, Tensor]]  # A network, or a compiled call of one.


@dataclass(frozen=True)
class People:
    """People in body patches around their labels, in units of the crop's side."""

    crops: Array  # (N, S, S, 3)
    joints: Array  # (N, L, 2)
    references: Array  # (N,)

    @classmethod
    def of(cls, examples: Iterable[Example], side: int) -> "People":
        rows = []
        for example in examples:
            matrix = patch_to_crop(geometry.body_patch(example.joints), 1)
            pixels = warp(example.image(), matrix * side, side)
            rows.append((pixels, transform(example.joints, matrix), example.reference * matrix[0, 0]))
        return cls(*map(np.array, zip(*rows, strict=True)))


@dataclass(frozen=True)
class Findings:
    people: People
    grid: Grid
    fusion: FusionSettings
    logits: Array  # (N, K, L + 1)
    offsets: Array  # (N, K, L, 2)

    @classmethod
    def of(
        cls, score: Scorer, people: People, grid: Grid, fusion: FusionSettings, batch: int, chunk: int
    ) -> "Findings":
        """Scores `batch` people and `chunk` windows at a time."""
        windows, logits, offsets = grid.windows(), [], []
        for crops in np.split(people.crops, range(batch, len(people.crops), batch)):
            parts = [
                score({"crop": crops, "windows": np.tile(some, (len(crops), 1, 1))})
                for some in np.split(windows, range(chunk, len(windows), chunk))
            ]
            logits.append(np.concatenate([part["logits"] for part in parts], axis=1))
            offsets.append(np.concatenate([part["offsets"] for part in parts], axis=1))
        return cls(people, grid, fusion, np.concatenate(logits), np.concatenate(offsets))

    def poses(self) -> tuple[Array, Array]:
        joints, scores = fuse(self.logits, self.offsets, self.grid, self.fusion)
        return np.asarray(joints), np.asarray(scores)

    def pck(self, threshold: float = 0.2) -> float:
        return pck(self.poses()[0], self.people.joints, self.people.references, threshold)

    def pose_pictures(self, skeleton: Skeleton, count: int) -> Array:
        side = self.people.crops.shape[1]
        each = zip(self.people.crops[:count], *self.poses(), strict=False)
        return np.stack([draw_pose(crop, skeleton, joints * side, scores) for crop, joints, scores in each])

    def heat_pictures(self, person: int) -> Array:
        """Each joint's heatmap (Eq. 10) over a person's crop, (L, S, S, 3)."""
        crop = self.people.crops[person]
        heat = heatmaps(ops.softmax(self.logits[person : person + 1]), self.grid)
        pixels = as_pixels(np.asarray(heat[0]), self.grid, len(crop))
        levels = np.uint8(255 * pixels / np.maximum(pixels.max(axis=(1, 2), keepdims=True), 1e-9))
        colours = cv2.applyColorMap(np.reshape(levels, (-1, len(crop))), cv2.COLORMAP_INFERNO)[..., ::-1]
        return (0.4 * crop + 0.6 * colours.reshape(-1, *crop.shape)).astype(np.uint8)
