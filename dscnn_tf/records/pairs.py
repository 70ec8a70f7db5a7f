"""Patch pairs: a person's augmented body patch, part patches in it, and their labels (Eqs. 1, 2, 5)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image, Size
from dscnn_tf.records import appearance
from dscnn_tf.records.example import Example
from dscnn_tf.records.framing import View, draw_view
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.settings import PairSettings
from dscnn_tf.records.warp import warp

Batch = dict[str, Array]
UNKNOWN = -1  # In `classes`, a joint of which nothing is known.
_NEAR_JOINTS = 0.6  # The share of drawn windows that lie near a joint; the others lie anywhere.


@dataclass(frozen=True)
class PairDrawer:
    """Draws the same pairs for the same seed and step, in any process.

    A person's pairs, in shares of the crop's width and height:
        crop (H, W, 3): the body patch.
        joints (L, 2): NaN if unknown or out of view.
        unknown (L,): which of those without a place may yet be in view.
    With `window_sizes`, there are also:
        windows (K, 4): the part patches.
        classes (K, L + 1): 1 at the window's class (Eq. 5), `UNKNOWN` at unknown joints, else 0.
        offsets (K, L, 2): the joints inside each window, in its frame (Eqs. 1, 2); NaN for the others.
    """

    RECORDS_EACH: ClassVar[int] = 1

    subject: Subject
    settings: PairSettings
    size: Size  # Of the crop.
    window_sizes: tuple[float, ...] = ()  # As shares of the crop's height.
    seed: int = 0

    def batch(self, examples: Sequence[Example], step: int, part: slice = slice(None)) -> Batch:
        """The pairs of a step's people, or of a worker's part of them. Each lends the last an occluder."""
        image = functools.cache(lambda index: examples[index].image())
        people = []
        for index in range(len(examples))[part]:
            rng = np.random.default_rng([self.seed, step, index])
            donor = (index + 1) % len(examples)
            people.append(
                self._person(
                    examples[index], image(index), examples[donor], functools.partial(image, donor), rng
                )
            )
        return {key: np.stack([person[key] for person in people]) for key in people[0]}

    def _person(
        self,
        example: Example,
        image: Image,
        donor: Example,
        donated: Callable[[], Image],
        rng: np.random.Generator,
    ) -> Batch:
        (width, height), settings = self.size, self.settings
        view = draw_view(example, np.array(image.shape[1::-1]), width / height, self.subject, settings, rng)
        pixels = warp(image, view.matrix, self.size)
        if self.subject.framing == "person" and rng.random() < settings.occluders and donor.reference:
            for _ in range(rng.integers(1, 4)):
                side = round(min(self.size) * rng.uniform(0.15, 0.35))
                piece = appearance.piece_of(
                    donor, donated(), side, height * self.subject.reference_ratio, rng
                )
                appearance.paste(pixels, piece, rng)
        pixels = appearance.recoloured(pixels, settings.colour, rng)
        if (view.shown[:2] > 0).any() or (view.shown[2:] < 1).any():
            behind_something = view.cut and rng.random() < 0.5
            pixels = appearance.framed(
                pixels,
                view.shown,
                appearance.scenery(donated(), self.size, rng) if behind_something else None,
            )
        in_crop = (np.abs(view.joints - 0.5) <= 0.5).all(-1, keepdims=True)
        joints = np.where(in_crop, view.joints, np.nan).astype(np.float32)
        pairs = label(self._windows(view, rng), joints, view.unknown) if self.window_sizes else {}
        return {"crop": pixels, "joints": joints, "unknown": view.unknown, **pairs}

    def _windows(self, view: View, rng: np.random.Generator) -> Array:
        """Proposals, clipped to the body patch and squared (section 4), and windows like prediction's."""
        extent = np.array(self.size) / self.size[1]  # Squares are drawn in units of the crop's height.
        parts = np.clip(view.parts[(np.abs(geometry.centres(view.parts) - 0.5) < 0.5).all(axis=-1)], 0, 1)
        proposed = round(self.settings.windows * self.settings.proposals) if len(parts) else 0
        chosen = geometry.squared(
            parts[np.resize(rng.permutation(len(parts)), proposed)] * np.tile(extent, 2)
        )

        count = self.settings.windows - proposed
        sizes = np.array(self.window_sizes)[rng.integers(len(self.window_sizes), size=count)]
        sides = np.minimum(sizes * rng.uniform(0.9, 1.1, count), extent.min())[:, None]
        centres = rng.random((count, 2)) * extent
        if len(known := view.joints[geometry.labelled(view.joints)] * extent):
            near = known[rng.integers(len(known), size=count)] + rng.normal(size=(count, 2)) * 0.35 * sides
            centres = np.where(rng.random((count, 1)) < _NEAR_JOINTS, near, centres)
        drawn = geometry.squares(np.clip(centres, sides / 2, extent - sides / 2), sides[:, 0])
        return (np.concatenate([chosen, drawn]) / np.tile(extent, 2)).astype(np.float32)


def label(windows: Array, joints: Array, unknown: Array) -> Batch:
    """What the network should say of each window (K, 4), given the joints in view (L, 2)."""
    offsets = geometry.to_patch_frame(joints, windows)
    classes = np.zeros((len(windows), len(joints) + 1), np.int8)
    classes[:, 1:][:, unknown] = UNKNOWN
    classes[np.arange(len(windows)), geometry.nearest_joint(offsets)] = 1
    offsets[~geometry.inside(offsets)] = np.nan
    return {"windows": windows, "classes": classes, "offsets": offsets}
