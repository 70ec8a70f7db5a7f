"""What a trained network makes of single patch pairs (Table 2, Figure 7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import keras
import numpy as np
import scipy.special

from dscnn_tf.geometry import Array, Image
from dscnn_tf.inspection.patches import pair_picture
from dscnn_tf.metrics.detection import average_precision
from dscnn_tf.networks.weights import fold, set_weights
from dscnn_tf.progress import progress
from dscnn_tf.records.example import Example
from dscnn_tf.records.pairs import UNKNOWN, label
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validation import People

_PAIRS = 64  # In one call of the network.


@dataclass(frozen=True)
class ScoredPairs:
    crops: Array  # (N, H, W, 3)
    windows: Array  # (N, K, 4)
    classes: Array  # (N, K, L + 1), as in training.
    likelihoods: Array  # (N, K, L + 1)
    activations: Array  # (N, K): of one unit of F7.

    @classmethod
    def of(
        cls, run: Run, checkpoint: Checkpoint, examples: Sequence[Example], count: int, unit: int
    ) -> ScoredPairs:
        """Scores `count` of each person's sliding windows: the same ones for all runs with the same grid."""
        network = run.network(folded=True)
        set_weights(network, fold(checkpoint.result))
        probe = keras.Model(
            network.input, [network.output["logits"], network.get_layer("f7").output[..., unit]]
        )
        size = run.recipe.network.input_size
        people, grid = People.of(examples, size, run.recipe.pairs.patch_scale), run.grid().windows()
        windows = grid[np.random.default_rng(0).integers(len(grid), size=(len(examples), count))]
        batch = max(1, _PAIRS // count)
        outputs = [
            probe.predict_on_batch({"crop": people.crops[n : n + batch], "windows": windows[n : n + batch]})
            for n in progress(range(0, len(examples), batch), desc="pairs", unit="batch")
        ]
        logits, activations = map(np.concatenate, zip(*outputs, strict=True))
        classes = [
            label(own, joints / size, example.unknown)["classes"]
            for own, joints, example in zip(windows, people.joints, examples, strict=True)
        ]
        return cls(people.crops, windows, np.stack(classes), scipy.special.softmax(logits, -1), activations)

    def average_precisions(self) -> Array:
        """Of each joint's likelihood for the windows of its class (Eq. 5), (L,); NaN if there are none."""
        precisions = []
        for column in range(1, self.classes.shape[-1]):
            known = self.classes[..., column] != UNKNOWN
            precisions.append(
                average_precision(self.likelihoods[known, column], self.classes[known, column] == 1)
            )
        return np.array(precisions)

    def most_exciting(self, count: int) -> list[Image]:
        """The pairs that excite the unit most, at most one of a person."""
        best, levels = self.activations.argmax(axis=1), self.activations.max(axis=1)
        return [
            pair_picture(self.crops[person], self.windows[person, best[person]], f"{levels[person]:.2f}")
            for person in np.argsort(-levels)[:count]
        ]
