"""The time from a whole photo's pixels to all its poses, beside that of YOLO26n-pose's network.

python -m pipelines.benchmarks.benchmark_scenes --labels=person_keypoints_val2017.json --photos=val2017 \\
    --yolo=yolo26n-pose.onnx [--limit=200]

`build_yolo.py` writes the network, with random weights. Only its run at 640 x 480 in ONNX Runtime is timed,
whereas our time includes resizing, detection, cropping and NMS. The two take turns at each photo, which is
timed on its second showing. The first two rows are of a seeded sample of all the photos that the labels list.
COCO labels at most 13 people in a photo of val2017, so the last row takes the photos where 15 were found.
"""

import collections
import json
import random
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf.evaluation.tables import Table
from pipelines.benchmarks.turns import Contender, Reply, take_turns

LABELS = flags.DEFINE_string("labels", None, "COCO's annotations of people.", required=True)
PHOTOS = flags.DEFINE_string("photos", None, "The folder of their photos.", required=True)
YOLO = flags.DEFINE_string("yolo", None, "The .onnx file that build_yolo.py wrote.", required=True)
MODEL = flags.DEFINE_string("model", "int8", "A shipped model, or an exported folder.")
DETECTOR = flags.DEFINE_string("detector", "auto", "As for dscnn predict.")
LIMIT = flags.DEFINE_integer("limit", 200, "The sample's size. Each crowd has a tenth.", lower_bound=1)
_CROWDS = {"1 person": range(1, 2), "5 people": range(5, 6), "13 people or more": range(13, 100)}
_SHOWINGS = 2
_HEADER = [
    *("Photos", "Count", "Poses found", "Median ms", "Mean ms"),
    *("YOLO's median", "YOLO's mean", "Times as fast, by medians"),
]


def groups() -> dict[str, list[Path]]:
    """The photos of each row."""
    labels = json.loads(Path(LABELS.value).read_bytes())
    counts = collections.Counter(each["image_id"] for each in labels["annotations"] if not each["iscrowd"])
    people = {Path(PHOTOS.value, image["file_name"]): counts[image["id"]] for image in labels["images"]}
    photos = random.Random(0).sample(sorted(people), len(people))
    sample, most = photos[: LIMIT.value], max(LIMIT.value // 10, 1)
    return {
        "All": sample,
        "With a person": [photo for photo in sample if people[photo]],
        **{
            name: [photo for photo in photos if people[photo] in crowd][:most]
            for name, crowd in _CROWDS.items()
        },
    }


def figures(ours: list[Reply], theirs: list[Reply]) -> list[str]:
    own, rival = (1000 * np.array([reply["seconds"] for reply in replies]) for replies in (ours, theirs))
    found = np.mean([reply["people"] for reply in ours])
    means = (found, np.median(own), own.mean(), np.median(rival), rival.mean())
    return [str(len(ours)), *(f"{value:.1f}" for value in means), f"{np.median(rival) / np.median(own):.2f}"]


def main(_: list[str]) -> None:
    chosen = groups()
    photos = list(dict.fromkeys(photo for group in chosen.values() for photo in group))
    contenders = {
        "ours": Contender("ours", (MODEL.value, DETECTOR.value)),
        "yolo": Contender("network", (YOLO.value,)),
    }
    ours, theirs = take_turns(contenders, photos, _SHOWINGS)[1].values()
    chosen["15 poses found"] = [photo for photo, own in zip(photos, ours, strict=True) if own["people"] == 15]
    rows = [
        [name, *figures(*([own[photos.index(photo)] for photo in group] for own in (ours, theirs)))]
        for name, group in chosen.items()
        if group
    ]
    print(Table(_HEADER, rows).markdown())


if __name__ == "__main__":
    app.run(main)
