"""Top-down pose estimation in given boxes, whatever the runtime: crop, run, flip test, fuse, stand up."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf import cores, geometry, upright
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.crops import crop, cut_out
from dscnn_tf.runtimes import Runtime, load_runtime
from dscnn_tf.spec import MASK_MARGIN, ModelSpec, find_model
from dscnn_tf.voting import Votes

_View = tuple[Image, Array]  # The pixels that a crop may show, and their top left corner in the image.
_Look = tuple[Array, _View, int]  # A body patch, its view, and the quarter turns of its crop.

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
        self.needs_one_core = spec.format == "litert"  # The other runtimes spread a batch over the cores.

    @classmethod
    def load(cls, name: str | os.PathLike[str] | None = None) -> Estimator:
        """The default model, "int8", "savedmodel", or an exported folder."""
        folder = find_model(name)
        spec = ModelSpec.read(folder)
        return cls(spec, load_runtime(folder, spec), folder)

    def __call__(self, image: Image, patches: Array) -> list[Estimate]:
        """A pose in each body patch (N, 4), which is extended about its centre to the crop's shape."""
        patches = np.asarray(patches, np.float32)
        return self._stood_up(patches, [(image, np.zeros(2, np.float32))] * len(patches))

    def detected(self, image: Image, boxes: Array, margin: float = MASK_MARGIN) -> list[Estimate]:
        """A pose in each tight box (N, 4).

        A model that was trained so sees padding from `margin` beyond the box, as a share of its long side.
        """
        patches = geometry.scaled(boxes, self.spec.patch_scale)
        if not self.spec.masked:
            return self(image, patches)
        return self._stood_up(patches, [cut_out(image, geometry.grown(box, margin)) for box in boxes])

    def fills_crop(self, boxes: Array) -> Array:
        """Which tight boxes (N, 4) have body patches of at least as many pixels as the crop."""
        patches = geometry.patch_around(boxes, self.spec.aspect, self.spec.patch_scale)
        return geometry.sizes(patches)[:, 1] >= self.spec.size[1]

    def _stood_up(self, patches: Array, views: Sequence[_View]) -> list[Estimate]:
        """Whoever the first pass finds lying or upside down is read again, upright."""
        found = self._in_batches([(*each, 0) for each in zip(patches, views, strict=True)])
        if not self.spec.stands_up:
            return found
        turns = (int(upright.turns(one.joints, one.scores, self.spec.skeleton)) for one in found)
        again = {n: (patches[n], views[n], count) for n, count in enumerate(turns) if count}
        for n, one in zip(again, self._in_batches(list(again.values())), strict=True):
            found[n] = one if upright.is_better(one.scores, found[n].scores) else found[n]
        return found

    def _in_batches(self, looks: Sequence[_Look]) -> list[Estimate]:
        if self.needs_one_core:
            return cores.each(lambda look: self._in_batch([look])[0], looks)
        batches = (looks[start : start + _BATCH] for start in range(0, len(looks), _BATCH))
        return [one for batch in batches for one in self._in_batch(batch)]

    def _in_batch(self, looks: Sequence[_Look]) -> list[Estimate]:
        crops, placings = [], []
        for patch, (pixels, corner), turns in looks:
            width, height = self.spec.size[:: -1 if turns % 2 else 1]
            patch = geometry.fitted(patch, width / height)
            crops.append(np.rot90(crop(pixels, patch - np.tile(corner, 2), (width, height)), turns))
            placings.append((patch, turns))
        found = zip(self._estimate(np.stack(crops)), placings, strict=True)
        return [_in_image(one, *placing) for one, placing in found]

    def _estimate(self, crops: Array) -> list[Estimate]:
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
        return list(map(self._fused, passes))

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


def _in_image(one: Estimate, patch: Array, turns: int) -> Estimate:
    def placed(shares: Array) -> Array:
        return patch[:2] + upright.turned_back(shares, turns) * geometry.sizes(patch)

    return Estimate(
        placed(one.joints), one.scores, lambda: Votes(placed(one.votes.places), one.votes.likelihoods)
    )
