"""What the tests of `dscnn predict` and `dscnn label` share."""

import csv
import json
from pathlib import Path

import numpy as np

from dscnn_tf.media.images import write_image
from dscnn_tf.media.video import open_video
from dscnn_tf.skeleton import BODY
from tests.prediction.fakes import RED, Model, film, scene

BOX = [20, 10, 60, 110]


def photos(*names, people=None):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, scene({RED: BOX} if people is None else people))


def walk(name, count=30):
    return film(Path(name), [scene({RED: [20 + 2 * x, 10, 60 + 2 * x, 110]}) for x in range(count)])


def frame_count(path):
    with open_video(Path(path)) as video:
        return sum(1 for _ in video)


def rows(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def save(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def load(name):
    return json.loads(Path(name).read_text())


class Body(Model):
    """Gives one pose of the 19 joints: down a diagonal and sure, but for the `places` and `scores` named."""

    def __init__(self, places=None, scores=None):
        super().__init__(skeleton=BODY)
        names = list(enumerate(BODY.joints))
        self.joints = np.array([(places or {}).get(name, (22 + n, 12 + 5 * n)) for n, name in names], "f4")
        self.scores = np.array([(scores or {}).get(name, 0.8) for _, name in names], "f4")

    def poses(self, image, boxes):
        return np.array([self.joints] * len(boxes)), np.array([self.scores] * len(boxes))


class Stopping(Model):
    """Raises `failure` when it is asked for poses for the time after its `last`."""

    def __init__(self, last, failure=KeyboardInterrupt):
        super().__init__()
        self._last, self._failure = last, failure

    def poses(self, image, boxes):
        if len(self.patches) == self._last:
            raise self._failure
        return super().poses(image, boxes)
