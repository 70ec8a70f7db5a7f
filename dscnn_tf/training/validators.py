"""Checkpoints on held-out records, each in a network of its own that no strategy mirrors."""

import itertools

import numpy as np
import tensorflow as tf

from dscnn_tf.geometry import Array, Image, sizes, squared, whole_image
from dscnn_tf.media.crops import crop
from dscnn_tf.metrics.oks import Detection, GroundTruth, box_statistics
from dscnn_tf.networks.weights import fold, set_weights
from dscnn_tf.prediction.detection.small import SmallDetector
from dscnn_tf.records.example import Example
from dscnn_tf.records.scenes import Scene
from dscnn_tf.training.runs import Checkpoint, DetectorRun, Run
from dscnn_tf.training.validation import People, WindowScores

_PAPER_STRIDE, _PAPER_PEOPLE = 16, 8  # Or validation would take `paper` longer than training.
_PICTURES, _PICTURE_SIDE = 8, 384
_BOX_COLOUR = (0.0, 255.0, 0.0)


class Validator:
    def __init__(self, run: Run, examples: list[Example]) -> None:
        paper = run.recipe.network.architecture == "paper"
        if paper:
            stride = max(run.recipe.fusion.stride, _PAPER_STRIDE)
            run = run.but(stride=stride)
        self.run, self.network = run, run.network(folded=True, grid=None if paper else run.grid())
        chosen = itertools.islice(examples, _PAPER_PEOPLE if paper else None)
        self.people = People.of(chosen, run.recipe.network.input_size, run.recipe.pairs.patch_scale)

    def __call__(self, checkpoint: Checkpoint) -> WindowScores:
        set_weights(self.network, fold(checkpoint.result))
        return WindowScores.of(self.network, self.people, self.run)

    def report(self, checkpoint: Checkpoint) -> dict[str, float]:
        found = self(checkpoint)
        poses, heat = found.pose_pictures(self.run.subject.skeleton, _PICTURES), found.heat_pictures(0)
        tf.summary.image("validation/poses", poses, max_outputs=_PICTURES)
        tf.summary.image("validation/heatmaps", heat, max_outputs=len(heat))
        return {"pck": found.pck()}


class DetectorValidator:
    def __init__(self, run: DetectorRun, scenes: list[Scene]) -> None:
        self.scenes, self.network = scenes, run.network(folded=True)
        signature = [tf.TensorSpec((1, None, None, 3), tf.uint8)]
        cells = tf.function(lambda image: self.network({"image": image})["cells"], input_signature=signature)
        self.detector = SmallDetector(run.spec("savedmodel"), lambda image: cells(image).numpy())

    def report(self, checkpoint: Checkpoint) -> dict[str, float]:
        set_weights(self.network, fold(checkpoint.result))
        truths, detections, pictures = [], [], list[Image]()
        for photo, scene in enumerate(self.scenes):
            image = scene.image()
            boxes, confidences = self.detector(image)
            detections += [Detection(photo, *each) for each in zip(boxes, confidences, strict=True)]
            for box, crowd in zip(scene.boxes, scene.crowd, strict=True):
                truths.append(GroundTruth(photo, np.zeros((0, 2)), box, sizes(box).prod(), crowd))
            if len(pictures) < _PICTURES:
                pictures.append(_with_boxes(image, boxes[confidences >= self.detector.min_score]))
        tf.summary.image("validation/boxes", np.stack(pictures), max_outputs=_PICTURES)
        return {"box_ap": box_statistics(truths, detections)["ap"]}


def _with_boxes(image: Image, boxes: Array) -> Image:
    patch = squared(whole_image(image))
    shares = (boxes - np.tile(patch[:2], 2)) / np.tile(sizes(patch), 2)
    pixels = crop(image, patch, (_PICTURE_SIDE, _PICTURE_SIDE))[None].astype(np.float32)
    drawn = tf.image.draw_bounding_boxes(pixels, shares[None][..., [1, 0, 3, 2]], [_BOX_COLOUR])
    return np.asarray(drawn[0], np.uint8)
