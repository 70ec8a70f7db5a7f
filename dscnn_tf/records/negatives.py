"""Examples that show nobody, from which a pose model learns to reject a detector's false boxes."""

import dataclasses
import itertools
from collections.abc import Iterable

from dscnn_tf import cores
from dscnn_tf.geometry import sizes
from dscnn_tf.prediction.detection.small import SmallDetector
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.scenes import Scene
from dscnn_tf.spec import find_model

_MOST_PHOTOS = 4096
_BOXES, _LEAST_SIDE = 3, 48  # The most false boxes of a photo, and their least long side in pixels.


def negatives(scenes: Iterable[Scene], subject: Subject) -> list[Example]:
    """One for each photo of nobody. For people, also one for each box that the shipped detector gives there.

    A random patch is too easy to tell from a person, since it seldom frames a dog or a doll.
    """
    empty = itertools.islice((scene for scene in scenes if not len(scene.boxes)), _MOST_PHOTOS)
    photos = [Example.of_nobody(scene, len(subject.skeleton)) for scene in empty]
    if subject.framing != "person":
        return photos
    detector = SmallDetector.load(find_model(None))

    def false_boxes(photo: Example) -> list[Example]:
        boxes = detector(photo.image())[0]
        boxes = boxes[sizes(boxes).max(axis=-1) >= _LEAST_SIDE]
        return [dataclasses.replace(photo, box=box) for box in boxes[:_BOXES]]

    return [*photos, *itertools.chain.from_iterable(cores.each(false_boxes, photos))]
