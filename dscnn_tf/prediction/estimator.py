"""Top-down pose estimation in given boxes, whatever the runtime: crop, run, flip test, fuse."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.crops import crop, cut_out
from dscnn_tf.runtimes import Runtime, load_runtime
from dscnn_tf.spec import MASK_MARGIN, ModelSpec, find_model
from dscnn_tf.voting import Votes

_BATCH = 8  # People, which bounds the memory that a crowd takes.
_AGREEMENT = 0.25  # In d(J). Two places farther apart are rival answers, and their middle is neither.


@dataclass(frozen=True, eq=False)
class Estimate:
    """One subject's pose, in pixels of the image."""

    joints: Array  # (L, 2)
    scores: Array  # (L,)
    count_votes: Callable[[], Votes]

    @functools.cached_property
    def votes(self) -> Votes:
        """The places that the windows proposed, rivals included. They are counted only if asked for."""
        return self.count_votes()


class Estimator:
    """Several threads may share one."""

    def __init__(self, spec: ModelSpec, runtime: Runtime, folder: Path) -> None:
        self.spec, self.folder, self._runtime = spec, folder, runtime
        self._voting, self._partners = spec.voting(), spec.skeleton.mirrored()

    @classmethod
    def load(cls, name: str | os.PathLike[str] | None = None) -> "Estimator":
        """The default model, "int8", "savedmodel", or an exported folder."""
        folder = find_model(name)
        spec = ModelSpec.read(folder)
        return cls(spec, load_runtime(folder, spec), folder)

    def __call__(self, image: Image, patches: Array) -> list[Estimate]:
        """A pose in each body patch (N, 4), which is extended about its centre to the crop's shape."""
        patches = geometry.fitted(np.asarray(patches, np.float32), self.spec.aspect)
        return self._in_batches(patches, lambda n: crop(image, patches[n], self.spec.size))

    def detected(self, image: Image, boxes: Array, margin: float = MASK_MARGIN) -> list[Estimate]:
        """A pose in each tight box (N, 4).

        A model that was trained so sees padding from `margin` beyond the box, as a share of its long side.
        """
        patches = geometry.patch_around(boxes, self.spec.aspect)
        if not self.spec.masked:
            return self(image, patches)

        def masked(n: int) -> Image:
            view, corner = cut_out(image, geometry.grown(boxes[n], margin))
            return crop(view, patches[n] - np.tile(corner, 2), self.spec.size)

        return self._in_batches(patches, masked)

    def _in_batches(self, patches: Array, cropped: Callable[[int], Image]) -> list[Estimate]:
        estimates = []
        for start in range(0, len(patches), _BATCH):
            chosen = range(len(patches))[start : start + _BATCH]
            estimates += self._estimate(np.stack(list(map(cropped, chosen))), patches[chosen])
        return estimates

    def _estimate(self, crops: Array, patches: Array) -> list[Estimate]:
        found, threshold = self._runtime(crops), self.spec.second_look
        passes = [[one] for one in self._each(found)]
        if (
            threshold
            and (unsure := self._voting.sureness(found["logits"], found["scores"]) <= threshold).any()
        ):
            columns = np.arange(crops.shape[2])[::-1]  # Taking them is quicker than copying a reversed view.
            mirrored = self._each(self._runtime(np.take(crops[unsure], columns, axis=2)))
            for n, one in zip(np.flatnonzero(unsure), mirrored, strict=True):
                passes[n].append(self._unflipped(one))
        return [_in_image(self._fused(own), patch) for own, patch in zip(passes, patches, strict=True)]

    def _each(self, found: dict[str, Array]) -> list[Estimate]:
        """A runtime's result for each crop, in shares of it."""
        return [
            Estimate(joints, scores, functools.partial(self._voting.votes, logits, offsets))
            for joints, scores, logits, offsets in zip(
                *(found[name] for name in ("joints", "scores", "logits", "offsets")), strict=True
            )
        ]

    def _unflipped(self, one: Estimate) -> Estimate:
        joints = geometry.flipped(one.joints[self._partners])
        return Estimate(
            joints, one.scores[self._partners], lambda: self._voting.unflipped(one.votes, self._partners)
        )

    def _fused(self, passes: Sequence[Estimate]) -> Estimate:
        if len(passes) == 1:
            return passes[0]
        votes = [one.votes for one in passes]
        joints, scores = self._merged(*passes) if self.spec.merges_poses else self._voting.elect(votes)
        return Estimate(joints, scores, lambda: self._voting.pooled(votes))

    def _merged(self, first: Estimate, second: Estimate) -> tuple[Array, Array]:
        """The two passes' mean place and score where they agree, or else the surer one's."""
        agreed = np.linalg.norm(first.joints - second.joints, axis=-1) < _AGREEMENT * self.spec.reference
        share = np.where(agreed, np.float32(0.5), second.scores > first.scores)
        joints = first.joints + share[:, None] * (second.joints - first.joints)
        return joints, first.scores + share * (second.scores - first.scores)


def _in_image(one: Estimate, patch: Array) -> Estimate:
    def placed(shares: Array) -> Array:
        return patch[:2] + shares * geometry.sizes(patch)

    return Estimate(
        placed(one.joints), one.scores, lambda: Votes(placed(one.votes.places), one.votes.likelihoods)
    )
