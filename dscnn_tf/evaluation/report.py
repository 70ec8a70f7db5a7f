"""The files that an evaluation writes."""

import base64
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import PIL.Image

from dscnn_tf.errors import writing
from dscnn_tf.evaluation import figures
from dscnn_tf.evaluation.predictions import Predictions
from dscnn_tf.evaluation.scores import CURVE_THRESHOLDS, Scores, score
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.evaluation.tables import Table, detail_tables, summary_tables
from dscnn_tf.media.images import write_image

METRICS, TABLES, CURVES, POSES, PAGE = "metrics.json", "tables.md", "pdj.png", "poses.jpg", "report.html"
PREDICTIONS, TRUE_BOXES, DETECTIONS = "predictions.jsonl", "predictions_true_boxes.jsonl", "detections.json"
FILES = (METRICS, TABLES, CURVES, POSES, PAGE, PREDICTIONS, TRUE_BOXES, DETECTIONS)


@dataclass(frozen=True)
class Evaluation:
    """What a report is about."""

    subset: Subset
    main: Predictions
    protocol: str  # A sentence on how the main poses came about.
    compared: Sequence[Predictions] = ()
    true_boxes: Predictions | None = None  # The same model's, which may be the main ones.
    notes: Sequence[str] = ()
    facts: dict[str, Any] = field(default_factory=dict)  # Further keys of metrics.json.


def write_report(folder: Path, evaluation: Evaluation) -> str:
    """Scores all the predictions, and returns the text to print."""
    subset, main, true_boxes = evaluation.subset, evaluation.main, evaluation.true_boxes
    own = [score(main, subset)]
    if true_boxes is not None and true_boxes is not main:
        own.append(score(true_boxes, subset))
    compared = [score(predictions, subset) for predictions in evaluation.compared]
    scores = own + compared
    caveats = [note for each in (own[0], *compared) for note in _caveats(each, subset)]
    caveats += [
        f"{each.name}: {each.unused:,} of its poses are of other photos or categories, and are not scored."
        for each in (main, *evaluation.compared)
        if each.unused
    ]
    notes = [subset.describe(), *evaluation.notes, evaluation.protocol, *caveats]
    summary, details = summary_tables(scores), detail_tables(scores)
    metrics: dict[str, Any] = {
        **scores[0],
        "curve_thresholds": CURVE_THRESHOLDS.tolist(),
        "data": str(subset.dataset.path),
        "split": subset.split,
        "subjects": len(subset.people),
        "photos": len(subset.photos),
        "protocol": evaluation.protocol,
        **evaluation.facts,
        "notes": notes,
        "true_boxes": true_boxes and own[-1],
        "compared": compared,
    }
    _write(folder / METRICS, json.dumps(metrics, indent=1, allow_nan=False))
    _write(folder / TABLES, _text(notes, summary + details))
    with writing(folder / CURVES):
        figures.write_curves(folder / CURVES, scores)
    page = Template(Path(__file__).with_name(PAGE).read_text(encoding="utf-8")).substitute(
        title=escape(f"{main.name} on {subset.dataset.path.name}"),
        notes="".join(f"<p>{escape(note)}</p>" for note in notes),
        summary="".join(map(_table, summary)),
        curves=_image((folder / CURVES).read_bytes(), "png", "PDJ curves"),
        pictures=_pictures(folder, main, subset),
        details="".join(map(_table, details)),
    )
    _write(folder / PAGE, page)
    return _text(notes, summary)


def _caveats(scores: Scores, subset: Subset) -> list[str]:
    notes = []
    if unknown := [name for name in subset.skeleton.joints if name not in scores["joints"]]:
        notes.append(
            f"{scores['method']} is scored on {len(scores['joints'])} of the {len(subset.skeleton)} joints: "
            f"it has no {', '.join(unknown)}."
        )
    if count := scores["subjects_without_pose"]:
        notes.append(
            f"{scores['method']} has no pose for {count:,} of the subjects: their joints are misses."
        )
    return notes


def _text(notes: Sequence[str], tables: Sequence[Table]) -> str:
    return "\n\n".join(["\n".join(notes), *(table.markdown() for table in tables)])


def _write(path: Path, text: str) -> None:
    with writing(path):
        path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _pictures(folder: Path, predictions: Predictions, subset: Subset) -> str:
    """Writes the sheet of poses, and returns the page's sections that need photos."""
    if not (rows := figures.rows_with_photos(subset)):
        return "<p>The photos are not beside the labels, so no poses are shown.</p>"
    write_image(folder / POSES, figures.sample_sheet(predictions, subset, rows))
    cases = []
    for case in figures.worst_cases(predictions, subset, rows):
        jpeg = io.BytesIO()
        PIL.Image.fromarray(case.picture).save(jpeg, "JPEG", quality=88)
        caption = escape(f"{case.photo.name}: {case.missed} of {case.labelled} joints missed")
        picture = _image(jpeg.getvalue(), "jpeg", case.photo.name)
        cases.append(f"<figure>{picture}<figcaption>{caption}</figcaption></figure>")
    return (
        "<h2>Sample poses</h2><p>The subject's left is orange and its right blue.</p>"
        f"{_image((folder / POSES).read_bytes(), 'jpeg', 'Sample poses')}"
        "<h2>Worst cases</h2><p>The labels, then the prediction.</p>"
        f'<div class="flow">{"".join(cases)}</div>'
    )


def _image(content: bytes, kind: str, about: str) -> str:
    return f'<img alt="{escape(about)}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row(table.header, 'th')}{''.join(row(cells, 'td') for cells in table.rows)}</table>"
