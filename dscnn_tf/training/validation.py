"""How well a network in training places the joints of held-out people."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import keras
import numpy as np

from dscnn_tf import geometry
from dscnn_tf.fusion.fuse import as_pixels, heatmaps
from dscnn_tf.geometry import Array, Size
from dscnn_tf.media.crops import crop
from dscnn_tf.media.drawing import draw_pose
from dscnn_tf.metrics.pck import pck
from dscnn_tf.records.example import Example
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.training.runs import Run

_BATCH, _CHUNK = 8, 32  # People at a time for a network with a grid; windows at a time for one without.


@dataclass(frozen=True)
class People:
    """People in body patches around their boxes, in pixels of their crops."""

    crops: Array  # (N, H, W, 3)
    joints: Array  # (N, L, 2)
    references: Array  # (N,)

    @classmethod
    def of(cls, examples: Iterable[Example], size: Size, patch_scale: float) -> People:
        rows = []
        for example in examples:
            patch = geometry.patch_around(example.box, size[0] / size[1], patch_scale)
            scale = size[1] / geometry.sizes(patch)[1]
            joints = (example.joints - patch[:2]) * scale
            rows.append((crop(example.image(), patch, size), joints, example.reference * scale))
        return cls(*map(np.array, zip(*rows, strict=True)))


@dataclass(frozen=True)
class WindowScores:
    people: People
    run: Run
    logits: Array  # (N, K, L + 1)
    offsets: Array  # (N, K, L, 2)

    @classmethod
    def of(cls, network: keras.Model, people: People, run: Run) -> WindowScores:
        def score(crops: Array) -> list[dict[str, Array]]:
            if "windows" not in network.input:
                return [network.predict_on_batch({"crop": crops})]
            windows = run.grid().windows()
            chunks = np.split(windows, range(_CHUNK, len(windows), _CHUNK))
            return [network.predict_on_batch({"crop": crops, "windows": some[None]}) for some in chunks]

        batch = 1 if "windows" in network.input else _BATCH
        scored = list(map(score, np.split(people.crops, range(batch, len(people.crops), batch))))
        logits, offsets = (
            np.concatenate([np.concatenate([part[name] for part in parts], axis=1) for parts in scored])
            for name in ("logits", "offsets")
        )
        return cls(people, run, logits, offsets)

    def poses(self) -> tuple[Array, Array]:
        joints, scores = self.run.fuse(self.logits, self.offsets)
        return np.asarray(joints) * self.run.recipe.network.input_size, np.asarray(scores)

    def pck(self, threshold: float = 0.2) -> float:
        return pck(self.poses()[0], self.people.joints, self.people.references, threshold)

    def pose_pictures(self, skeleton: Skeleton, count: int) -> Array:
        each = zip(self.people.crops[:count], *self.poses(), strict=False)
        return np.stack([draw_pose(pixels, skeleton, joints, scores) for pixels, joints, scores in each])

    def heat_pictures(self, person: int) -> Array:
        """Each joint's heatmap (Eq. 10) over a person's crop, (L, H, W, 3)."""
        body, grid, network = self.people.crops[person], self.run.grid(), self.run.recipe.network
        heat = heatmaps(self.logits[person : person + 1], grid, network.softmax)[0]
        pixels = np.asarray(as_pixels(heat, grid, network.input_size))
        levels = np.uint8(255 * pixels / np.maximum(pixels.max(axis=(1, 2), keepdims=True), 1e-9))
        colours = cv2.applyColorMap(np.reshape(levels, (-1, body.shape[1])), cv2.COLORMAP_INFERNO)[..., ::-1]
        return (0.4 * body + 0.6 * colours.reshape(-1, *body.shape)).astype(np.uint8)
