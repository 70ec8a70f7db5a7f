"""The files that an evaluation writes."""

import base64
import io
import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import PIL.Image

from dscnn_tf.evaluation import figures
from dscnn_tf.evaluation.method import Method
from dscnn_tf.evaluation.scores import CURVE_THRESHOLDS, Scores, score
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.evaluation.tables import Table, detail_tables, summary_tables
from dscnn_tf.media.images import write_image

METRICS, TABLES, CURVES, POSES, PAGE = "metrics.json", "tables.md", "pdj.png", "poses.jpg", "report.html"
PREDICTIONS = "predictions.jsonl"
FILES = (METRICS, TABLES, CURVES, POSES, PAGE, PREDICTIONS)


def write_report(folder: Path, subset: Subset, methods: Sequence[Method], protocol: str) -> str:
    """Scores the methods, of which the first is the subject of the report, and returns the text to print.

    `protocol` is a sentence on how that method's poses came about.
    """
    scores = [score(method, subset) for method in methods]
    notes = [subset.describe(), protocol, *(note for own in scores for note in _caveats(own, subset))]
    summary, details = summary_tables(scores), detail_tables(scores)
    metrics: dict[str, Any] = {
        **scores[0],
        "curve_thresholds": CURVE_THRESHOLDS.tolist(),
        "data": str(subset.dataset.path),
        "split": subset.split,
        "subjects": len(subset.people),
        "photos": len(subset.photos),
        "protocol": protocol,
        "compared": scores[1:],
    }
    _write(folder / METRICS, json.dumps(metrics, indent=1, allow_nan=False))
    _write(folder / TABLES, _text(notes, summary + details))
    figures.write_curves(folder / CURVES, scores)
    page = Template(Path(__file__).with_name(PAGE).read_text(encoding="utf-8")).substitute(
        title=escape(f"{methods[0].name} on {subset.dataset.path.name}"),
        notes="".join(f"<p>{escape(note)}</p>" for note in notes),
        summary="".join(map(_table, summary)),
        curves=_image((folder / CURVES).read_bytes(), "png", "PDJ curves"),
        pictures=_pictures(folder, methods[0], subset),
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
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _pictures(folder: Path, method: Method, subset: Subset) -> str:
    """Writes the sheet of poses, and returns the page's sections that need photos."""
    if not (rows := figures.rows_with_photos(subset)):
        return "<p>The photos are not beside the labels, so no poses are shown.</p>"
    write_image(folder / POSES, figures.sample_sheet(method, subset, rows))
    cases = []
    for case in figures.worst_cases(method, subset, rows):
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
