"""From paths to labelled people, with one skeleton and their splits."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dscnn_tf.errors import InputError
from dscnn_tf.labels import lsp
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.splits import assign_splits

__all__ = ["LabelOptions", "load_labels", "require_photos"]
_DEFAULTS = LabelOptions()


def load_labels(paths: Sequence[Path], options: LabelOptions = _DEFAULTS) -> list[Dataset]:
    """One data set for each path, all with the same skeleton."""
    return assign_splits([lsp.read(path) for path in paths], options)


def require_photos(people: Iterable[Person]) -> None:
    """Refuses labels whose photos are not all there."""
    photos = dict.fromkeys(person.image for person in people)
    if missing := [photo for photo in photos if not photo.is_file()]:
        raise InputError(
            f"{missing[0]}: no such photo ({len(missing)} of the {len(photos)} labelled photos are missing). "
            "Put the photos where the labels name them."
        )
