"""Keeping the photos that trained a model out of its evaluation."""

from dataclasses import dataclass
from pathlib import Path

from dscnn_tf import provenance
from dscnn_tf.evaluation.options import EvaluationOptions
from dscnn_tf.evaluation.subset import Subset, default_split, select
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.labels.load import LabelOptions, load_labels

Digests = frozenset[str]  # Of a model's training photos, with `provenance.INCOMPLETE` if some are not listed.


@dataclass(frozen=True)
class TrainingOverlap:
    """How many of the photos that were asked for trained the model. None where that cannot be told."""

    left_out: int | None = None
    scored: int | None = None

    def describe(self) -> str:
        if self.scored:
            return f"WARNING: {self.scored:,} of these photos trained the model, so its figures are too good."
        sentences = []
        if self.left_out:
            sentences.append(
                f"Left out, as they trained the model: {self.left_out:,} photos (see --include_trained)."
            )
        if self.scored is None:
            sentences.append(
                "WARNING: this model does not list all its training photos, so it cannot be told whether any "
                "of these trained it. If it was trained on these labels, the figures hold only with the "
                "--holdout, --validation and --split_seed that `dscnn preprocess` was given."
            )
        return " ".join(sentences) or "None of these photos trained the model."


def training_digests(model: Path) -> Digests:
    listed = provenance.training_photos(model)
    return frozenset({provenance.INCOMPLETE}) if listed is None else listed


def load_as_trained(data: Path, options: LabelOptions, digests: Digests) -> Dataset:
    """The labels, with the validation split that the model had, if it was trained on them.

    Training photos that it does not list came from records of format version 1, which drew no stretches.
    """
    listed = digests != {provenance.INCOMPLETE}
    (dataset,) = load_labels([data], options, stretches=listed)
    if listed and provenance.INCOMPLETE in digests and dataset.seeded_validation:
        photos = {person.image for person in dataset.people}
        if not any(_trained(photo, digests) for photo in photos):
            (dataset,) = load_labels([data], options, stretches=False)
    return dataset


def select_unseen(
    dataset: Dataset, options: EvaluationOptions, digests: Digests
) -> tuple[Subset, TrainingOverlap]:
    """The people to score a model on."""
    doubtful = provenance.INCOMPLETE in digests
    split = default_split(dataset, cautious=doubtful) if options.split == "auto" else options.split
    if digests == {provenance.INCOMPLETE}:
        return select(dataset, split, options.limit), TrainingOverlap()
    trained = []

    def keep(photo: Path) -> bool:
        if seen := _trained(photo, digests):
            trained.append(photo)
        return options.include_trained or not seen

    subset = select(dataset, split, options.limit, keep)
    left_out, scored = (0, len(trained)) if options.include_trained else (len(trained), 0)
    return subset, TrainingOverlap(left_out, None if doubtful and not scored else scored)


def _trained(photo: Path, digests: Digests) -> bool:
    return photo.is_file() and provenance.digest(photo) in digests
