"""The pictures of an evaluation: PDJ curves (Figures 5 and 6), sample poses (Figure 8) and worst cases."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf.evaluation.predictions import Predictions
from dscnn_tf.evaluation.scores import CURVE_THRESHOLDS, THRESHOLD, Scores
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Image, body_patch, squared, to_patch_frame
from dscnn_tf.labels.orientation import read_header
from dscnn_tf.media.crops import crop
from dscnn_tf.media.drawing import draw_pose, sheet
from dscnn_tf.media.images import read_image
from dscnn_tf.metrics.pck import relative_errors

_SIDE = 224  # Of one person's picture, in pixels.
_COLUMNS, _SAMPLES, _WORST = 6, 18, 12


@dataclass(frozen=True)
class Case:
    photo: Path
    missed: int
    labelled: int
    picture: Image  # The labels on the left, the prediction on the right.


def write_curves(path: Path, methods: Sequence[Scores]) -> None:
    """A panel for all the joints and one for each part, with a line for each method."""
    import matplotlib
    from matplotlib.figure import Figure

    panels = [("all joints", [scores["curve"] for scores in methods])]
    for part in dict.fromkeys(part for scores in methods for part in scores["parts"]):
        panels.append((part, [scores["parts"].get(part, {}).get("curve") for scores in methods]))
    columns = math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    # Names are the user's: they may hold dollar signs, or letters that the font lacks.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((3.2 * columns, 2.6 * rows + 0.6), dpi=100, layout="constrained")
        lines = {}
        for place, (title, curves) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, place)
            axes.set(title=title, xlim=CURVE_THRESHOLDS[[0, -1]], ylim=(0, 101))
            axes.grid(alpha=0.3)
            for index, curve in enumerate(curves):
                if curve:
                    style = "--" if index else "-"
                    (lines[index],) = axes.plot(
                        CURVE_THRESHOLDS, np.array(curve, float), f"C{index % 10}{style}"
                    )
        figure.supxlabel("Distance to the true joint, over d(J)")
        figure.supylabel("Joints detected, %")
        names = [f" {methods[index]['method']}" for index in lines]  # The legend hides a name like `_old`.
        figure.legend(lines.values(), names, loc="outside upper center", ncols=3, frameon=False)
        figure.savefig(path)


def rows_with_photos(subset: Subset) -> list[int]:
    """The people who can be shown. A file of predictions is scored with or without their photos."""
    readable = set(filter(read_header, subset.photos))
    return [row for row, person in enumerate(subset.people) if person.image in readable]


def sample_sheet(predictions: Predictions, subset: Subset, rows: Sequence[int]) -> Image:
    """The poses of people evenly spaced among `rows`, whatever their errors."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLES)).round().astype(int)
    return sheet([_pictures(predictions, subset, rows[place])[1] for place in places], _COLUMNS)


def worst_cases(predictions: Predictions, subset: Subset, rows: Sequence[int]) -> list[Case]:
    """Among `rows`, the people with the most missed joints, then with the largest errors."""
    errors = relative_errors(predictions.joints, predictions.truth(subset), subset.reference)
    missed, labelled = (errors > THRESHOLD).sum(axis=1), (~np.isnan(errors)).sum(axis=1)
    total = np.nansum(errors, axis=1)
    worst = sorted((row for row in rows if labelled[row]), key=lambda row: (-missed[row], -total[row]))
    return [
        Case(
            subset.people[row].image,
            missed[row],
            labelled[row],
            np.hstack(_pictures(predictions, subset, row)),
        )
        for row in worst[:_WORST]
    ]


def _pictures(predictions: Predictions, subset: Subset, row: int) -> list[Image]:
    """One person's crop with their labels, and with their prediction."""
    person = subset.people[row]
    patch = squared(body_patch(person.joints) if person.box is None else person.box, 1.1)
    pixels = crop(read_image(person.image), patch, (_SIDE, _SIDE))
    poses = (person.joints, predictions.joints[row])
    return [
        draw_pose(pixels, subset.skeleton, (to_patch_frame(joints, patch) + 0.5) * _SIDE) for joints in poses
    ]
