"""Patch pairs: a person's augmented body patch, part patches in it, and their labels (Eqs. 1, 2, 5)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.crops import warp
from dscnn_tf.records import appearance
from dscnn_tf.records.example import Example
from dscnn_tf.records.framing import View, draw_view
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.settings import PairSettings

Batch = dict[str, Array]
UNKNOWN = -1  # In `classes`, a joint that has no label.
_NEAR_JOINTS = 0.6  # The share of drawn windows that lie near a joint; the others lie anywhere.


@dataclass(frozen=True)
class PairDrawer:
    """Draws the same pairs for the same seed and step, in any process.

    A person's pairs, in units of the crop's side:
        crop (S, S, 3) and windows (K, 4): the network's inputs.
        classes (K, L + 1): 1 at the window's class (Eq. 5), `UNKNOWN` at unlabelled joints, else 0.
        offsets (K, L, 2): the joints inside each window, in its frame (Eqs. 1, 2); NaN for the others.
        joints (L, 2): NaN if unlabelled or out of view.
    """

    subject: Subject
    settings: PairSettings
    crop_size: int
    window_sizes: tuple[float, ...]  # In d(J), as prediction will use them.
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
        side, settings = self.crop_size, self.settings
        view = draw_view(example, np.array(image.shape[1::-1]), self.subject, settings, rng)
        pixels = warp(image, view.matrix * side, side)
        if self.subject.framing == "person" and rng.random() < settings.occluders:
            for _ in range(rng.integers(1, 4)):
                size = round(side * rng.uniform(0.15, 0.35))
                piece = appearance.piece_of(donor, donated(), size, side * self.subject.reference_ratio, rng)
                appearance.paste(pixels, piece, rng)
        pixels = appearance.recoloured(pixels, settings.colour, rng)
        if (view.shown[:2] > 0).any() or (view.shown[2:] < 1).any():
            behind_something = view.cut and rng.random() < 0.5
            pixels = appearance.framed(
                pixels, view.shown, appearance.scenery(donated(), side, rng) if behind_something else None
            )
        joints = np.where((np.abs(view.joints - 0.5) <= 0.5).all(-1, keepdims=True), view.joints, np.nan)
        return {"crop": pixels, **label(self._windows(view, rng), joints, view.unlabelled)}

    def _windows(self, view: View, rng: np.random.Generator) -> Array:
        """Proposals, clipped to the body patch and squared (section 4), and windows like prediction's."""
        parts = np.clip(view.parts[(np.abs(geometry.centres(view.parts) - 0.5) < 0.5).all(axis=-1)], 0, 1)
        proposed = round(self.settings.windows * self.settings.proposals) if len(parts) else 0
        chosen = geometry.squared(parts[np.resize(rng.permutation(len(parts)), proposed)])

        count = self.settings.windows - proposed
        sizes = np.array(self.window_sizes)[rng.integers(len(self.window_sizes), size=count)]
        sides = np.minimum(sizes * self.subject.reference_ratio * rng.uniform(0.9, 1.1, count), 1)[:, None]
        centres = rng.random((count, 2))
        if len(known := view.joints[geometry.labelled(view.joints)]):
            near = known[rng.integers(len(known), size=count)] + rng.normal(size=(count, 2)) * 0.35 * sides
            centres = np.where(rng.random((count, 1)) < _NEAR_JOINTS, near, centres)
        return np.concatenate(
            [chosen, geometry.squares(np.clip(centres, sides / 2, 1 - sides / 2), sides[:, 0])]
        )


def label(windows: Array, joints: Array, unlabelled: Array) -> Batch:
    """What the network should say of each window (K, 4), given the joints in view (L, 2)."""
    joints = joints.astype(np.float32)
    offsets = geometry.to_patch_frame(joints, windows)
    classes = np.zeros((len(windows), len(joints) + 1), np.int8)
    classes[:, 1:][:, unlabelled] = UNKNOWN
    classes[np.arange(len(windows)), geometry.nearest_joint(offsets)] = 1
    offsets[~geometry.inside(offsets)] = np.nan
    return {"windows": windows, "classes": classes, "offsets": offsets, "joints": joints}
