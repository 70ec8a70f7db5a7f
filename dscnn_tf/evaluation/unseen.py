"""Keeping the photos that trained a model out of its evaluation."""

from dataclasses import dataclass
from pathlib import Path

from dscnn_tf import provenance
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.evaluation.subset import Subset, default_split, select
from dscnn_tf.labels.dataset import Dataset


@dataclass(frozen=True)
class TrainingOverlap:
    """How many of the photos that were asked for trained the model. None where that cannot be told."""

    left_out: int | None = None
    scored: int | None = None

    def describe(self) -> str:
        if self.scored is None:
            return (
                "WARNING: this model does not list its training photos, so it cannot be told whether any of "
                "these trained it. If it was trained on these labels, the figures hold only with the "
                "--holdout, --validation and --split_seed that `dscnn preprocess` was given."
            )
        if self.scored:
            return f"WARNING: {self.scored:,} of these photos trained the model, so its figures are too good."
        if self.left_out:
            return f"Left out, as they trained the model: {self.left_out:,} photos (see --include_trained)."
        return "None of these photos trained the model."


def select_unseen(
    dataset: Dataset, options: EvaluationOptions, digests: frozenset[str] | None
) -> tuple[Subset, TrainingOverlap]:
    """The people to score a model on, given the `digests` of its training photos, if it lists them."""
    split = default_split(dataset, cautious=digests is None) if options.split == "auto" else options.split
    if digests is None:
        return select(dataset, split, options.limit), TrainingOverlap()
    trained = []

    def keep(photo: Path) -> bool:
        if seen := photo.is_file() and provenance.digest(photo) in digests:
            trained.append(photo)
        return options.include_trained or not seen

    subset = select(dataset, split, options.limit, keep)
    counts = (0, len(trained)) if options.include_trained else (len(trained), 0)
    return subset, TrainingOverlap(*counts)
