"""The figures of one or more methods as tables, with a column for each method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from dscnn_tf.evaluation.scores import Scores
from dscnn_tf.media.drawing import VISIBLE

Column = dict[str, Sequence[float | None]]  # A method's figures, by row.

_OVERALL = {  # Each row's keys in the figures.
    "PCK@0.2": "pck",
    "PCK@0.2, 12 limb joints": "pck_limb_joints",
    "AUC, 0 to 0.2": "auc",
    "Strict PCP": "pcp",
    "Loose PCP": "pcp_loose",
    "Everyday PCK (0.1 of the box)": "pck_everyday",
    "OKS AP": "oks.ap",
    "OKS AP50": "oks.ap50",
    "OKS AP75": "oks.ap75",
    "Median error, px": "median_error_px",
    "Mean error, px": "mean_error_px",
}
_VISIBILITY = {
    "Joints out of view": "visibility.out_of_view_reported",
    "Visible joints": "visibility.visible_reported",
    "A knee or ankle, of large people with none": "visibility.legs.invented",
    "Visible knees and ankles of large people": "visibility.legs.visible_reported",
}
_MISSES = {
    "Left and right swapped": "misses.swapped",
    "Near, within 0.4": "misses.near",
    "Far": "misses.far",
    "Not predicted": "misses.absent",
}


@dataclass(frozen=True)
class Table:
    header: list[str]  # Its title, then the methods.
    rows: list[list[str]]

    def markdown(self) -> str:
        rows = [[cell.replace("|", "\\|") for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
        rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
        lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)] for row in rows)
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary_tables(methods: Sequence[Scores]) -> list[Table]:
    """The overall figures, PCK by part, the paper's Table 1, the misses, and what was reported as in view."""
    return _tables(
        methods,
        {
            "Overall": _rows(_OVERALL),
            "PCK@0.2 by part": _by("parts", "pck"),
            "PCP, strict / loose (Table 1)": _table_1,
            "Misses, % of joints": _rows(_MISSES),
            f"Scored {VISIBLE} or more, %": _rows(_VISIBILITY),
        },
    )


def detail_tables(methods: Sequence[Scores]) -> list[Table]:
    return _tables(
        methods,
        {
            "PCK@0.2 / AUC / median px, by joint": _by("joints", "pck", "auc", "median_error_px"),
            "PCP, strict / loose, by limb": _by("limbs", "pcp", "pcp_loose"),
            f"Scored {VISIBLE} or more, % of out of view / visible": _by(
                "visibility.parts", "out_of_view_reported", "visible_reported"
            ),
            "COCO OKS": lambda scores: {key.upper(): [value] for key, value in (scores["oks"] or {}).items()},
        },
    )


def _at(scores: Scores, path: str) -> Any:
    """The value under keys with dots between; None if a section on the way is."""
    return reduce(lambda section, key: section and section[key], path.split("."), scores)


def _rows(paths: dict[str, str]) -> Callable[[Scores], Column]:
    return lambda scores: {row: [_at(scores, path)] for row, path in paths.items()}


def _by(section: str, *keys: str) -> Callable[[Scores], Column]:
    return lambda scores: {
        row: [own[key] for key in keys] for row, own in (_at(scores, section) or {}).items()
    }


def _table_1(scores: Scores) -> Column:
    """Its last row is the paper's "Avg.", which weighs the kinds of limb equally, unlike overall PCP."""
    column = _by("limb_kinds", "pcp", "pcp_loose")(scores)
    known = (
        [value for value in values if value is not None] for values in zip(*column.values(), strict=True)
    )
    return {**column, "Mean of these rows": [sum(values) / len(values) for values in known if values]}


def _tables(methods: Sequence[Scores], makers: dict[str, Callable[[Scores], Column]]) -> list[Table]:
    """A row or a table in which no method has a figure is left out."""
    tables = []
    for title, make in makers.items():
        columns = list(map(make, methods))
        names = dict.fromkeys(
            row for column in columns for row, values in column.items() if set(values) - {None}
        )
        rows = [[name, *(_cell(column.get(name) or [None]) for column in columns)] for name in names]
        if rows:
            tables.append(Table([title, *(scores["method"] for scores in methods)], rows))
    return tables


def _cell(values: Sequence[float | None]) -> str:
    return " / ".join("-" if value is None else f"{value:.2f}" for value in values)
