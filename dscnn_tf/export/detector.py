"""A trained detector on its way into a model's folder, where it is checked as the pose model is."""

import itertools
from pathlib import Path

import numpy as np

from dscnn_tf import cells
from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.networks.weights import Weights, set_weights
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_scenes
from dscnn_tf.runtimes import load_detector_runtime
from dscnn_tf.spec import DetectorSpec
from dscnn_tf.training.runs import DetectorRun

_CALIBRATION = 64  # Mosaics.
_LIKELIEST = 20  # The cells of each image at which an exported detector is checked.


def calibration_images(run: DetectorRun, records: Path) -> Array:
    scenes = read_scenes(records, open_records(records), "train")
    drawer = run.drawer()
    wanted = _CALIBRATION * drawer.RECORDS_EACH
    some = list(itertools.islice(itertools.cycle(itertools.islice(scenes, wanted)), wanted))
    require(some, f"{records}: holds no whole photos. Name the records that the detector was trained on.")
    return drawer.batch(some, 0)["image"]


def difference(run: DetectorRun, weights: Weights, folder: Path, spec: DetectorSpec, images: Array) -> float:
    """The worse of the mean errors in confidence and in log distance, at the likeliest cells."""
    exported, network = load_detector_runtime(folder, spec), run.network()
    set_weights(network, weights)
    found = np.concatenate([exported(image[None]) for image in images])
    trained = np.asarray(network({"image": images})["cells"])
    best = np.argsort(-np.maximum(found, trained)[..., :1], axis=1)[:, :_LIKELIEST]
    found, trained = (np.take_along_axis(outputs, best, axis=1) for outputs in (found, trained))
    moved = np.abs(found - trained)[..., 1:].mean()
    return float(np.max([np.abs(cells.confidences(found) - cells.confidences(trained)).mean(), moved]))
