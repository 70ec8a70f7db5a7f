"""The detector's share of each format version must open in every later release too."""

import numpy as np

from dscnn_tf.prediction.detection.small import SmallDetector
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_scenes
from dscnn_tf.training.runs import DetectorRun
from tests.synthetic import herd
from tests.test_released_formats import SAMPLES

SAMPLE = SAMPLES / "v2"


def test_scenes_open():
    scenes = list(read_scenes(SAMPLE / "scenes", open_records(SAMPLE / "scenes"), "train"))
    assert sorted(len(scene.boxes) for scene in scenes) == [0, 1, 2, 3]
    assert scenes[0].image().shape == (160, 192, 3)


def test_a_runs_description_opens():
    assert DetectorRun.read(SAMPLE / "detector_run").recipe.network.detector_size == 128


def test_a_detector_gives_the_box_that_it_gave():
    boxes, _ = SmallDetector.load(SAMPLE / "detector")(herd(np.random.default_rng(0), 1)[0])
    np.testing.assert_allclose(boxes[0], [19.6, 25.6, 74.7, 60.3], atol=1.5)
