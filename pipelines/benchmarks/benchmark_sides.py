"""Counts how often the tracks of a video swap sides, and how often a knee's angle jumps.

dscnn predict clip.mp4 --output=poses.jsonl
python -m pipelines.benchmarks.benchmark_sides --poses=poses.jsonl

Both are counted between a track's poses in consecutive frames. In a swap, exchanging the sides of the knees
and ankles, or of the hips and shoulders, cuts the summed mean movement of the two sides below 0.6 of what it
was, and by more than 0.06 of the box's long side. In a jump, a knee's angle changes by more than 30 degrees.
Sides that are steadily wrong count for nothing here, so look at the overlay too.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

from dscnn_tf.geometry import Array, sizes
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.prediction.angles import angle

POSES = flags.DEFINE_string("poses", None, "What `dscnn predict` wrote for one video.", required=True)

Person = dict[str, Any]


def sides(person: Person, *parts: str) -> Array:
    """The x, y and score of these joints on the left and on the right, (2, parts, 3)."""
    return np.array([[person["joints"][f"{side}_{part}"] for part in parts] for side in ("left", "right")])


def swapped(before: Person, after: Person, *parts: str) -> bool:
    old, new = (sides(person, *parts)[..., :2] for person in (before, after))
    kept, exchanged = (np.linalg.norm(each - old, axis=-1).mean(axis=-1).sum() for each in (new, new[::-1]))
    return bool(exchanged < 0.6 * kept and kept - exchanged > 0.06 * sizes(np.array(after["box"])).max())


def count(results: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The frames at which each thing happens. A jump is "in view" if both frames report that knee's angle."""
    frames: dict[str, list[int]] = {"swaps": [], "knee_jumps": [], "knee_jumps_in_view": []}
    last: dict[int, Person] = {}
    tracks, poses = set[int](), 0
    for result in results:
        people = {person["track"]: person for person in result["people"]}
        for before, after in ((last[track], people[track]) for track in people.keys() & last.keys()):
            if swapped(before, after, "knee", "ankle") or swapped(before, after, "hip", "shoulder"):
                frames["swaps"].append(result["frame"])
            for legs in np.stack([sides(each, "hip", "knee", "ankle") for each in (before, after)], axis=1):
                old, new = (angle(leg[:, :2]) for leg in legs)
                if old is not None and new is not None and abs(new - old) > 30:
                    frames["knee_jumps"].append(result["frame"])
                    if legs[..., 2].min() >= VISIBLE:
                        frames["knee_jumps_in_view"].append(result["frame"])
        last, tracks, poses = people, tracks | people.keys(), poses + len(people)
    counts = {name: len(found) for name, found in frames.items()}
    return {"tracks": len(tracks), "poses": poses, **counts, "frames": frames}


def main(argv: list[str]) -> None:
    with Path(POSES.value).open(encoding="utf-8") as lines:
        print(json.dumps(count(map(json.loads, lines))))


if __name__ == "__main__":
    app.run(main)
