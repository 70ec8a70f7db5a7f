"""What every label reader returns."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dscnn_tf.geometry import Array
from dscnn_tf.skeleton import Skeleton

Split = Literal["train", "validation", "test"]
# How prediction finds the subject: with the person detector, or as the one subject of a whole frame.
Framing = Literal["person", "frame"]


@dataclass(frozen=True)
class Person:
    """One labelled subject, human or not."""

    image: Path
    joints: Array  # (L, 2) float; NaN where there is no label.
    occluded: Array  # (L,) bool: labelled, but hidden.
    split: Split = "train"
    patch: Array | None = None  # (4,): the body patch that evaluation uses; None is the whole image.
    box: Array | None = None  # (4,): the labelled box, if it has an area.
    area: float | None = None  # The labelled outline's, in square pixels.
    crowd: bool = False


@dataclass(frozen=True)
class Dataset:
    path: Path
    format: str
    skeleton: Skeleton
    framing: Framing
    people: list[Person]  # Each has at least one labelled joint.
    skipped: Counter[str] = field(default_factory=Counter)  # Annotations left out, by reason.
    # Crowds and subjects with no labelled joint. In OKS AP, finding one of them is no error.
    ignored: list[Person] = field(default_factory=list)
