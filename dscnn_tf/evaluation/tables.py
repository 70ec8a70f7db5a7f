"""The figures of one or more methods as tables, with a column for each method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dscnn_tf.evaluation.scores import Scores

Column = dict[str, Sequence[float | None]]  # A method's figures, by row.

_OVERALL = {
    "PCK@0.2": "pck",
    "PCK@0.2, 12 limb joints": "pck_limb_joints",
    "AUC, 0 to 0.2": "auc",
    "Strict PCP": "pcp",
    "Loose PCP": "pcp_loose",
    "Everyday PCK (0.1 of the box)": "pck_everyday",
    "OKS AP": "oks_ap",
    "Median error, px": "median_error_px",
    "Mean error, px": "mean_error_px",
}
_MISSES = {
    "Left and right swapped": "swapped",
    "Near, within 0.4": "near",
    "Far": "far",
    "Not predicted": "absent",
}


@dataclass(frozen=True)
class Table:
    header: list[str]  # Its title, then the methods.
    rows: list[list[str]]

    def markdown(self) -> str:
        rows = [[cell.replace("|", "\\|") for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
        rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
        lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary_tables(methods: Sequence[Scores]) -> list[Table]:
    """The overall figures, PCK by part, the paper's Table 1, and the misses."""
    return _tables(
        methods,
        {
            "Overall": lambda scores: {row: [scores[key]] for row, key in _OVERALL.items()},
            "PCK@0.2 by part": _by("parts", "pck"),
            "PCP, strict / loose (Table 1)": _table_1,
            "Misses, % of joints": lambda scores: {
                row: [scores["misses"][key]] for row, key in _MISSES.items()
            },
        },
    )


def detail_tables(methods: Sequence[Scores]) -> list[Table]:
    return _tables(
        methods,
        {
            "PCK@0.2 / AUC / median px, by joint": _by("joints", "pck", "auc", "median_error_px"),
            "PCP, strict / loose, by limb": _by("limbs", "pcp", "pcp_loose"),
            "COCO OKS": lambda scores: {key.upper(): [value] for key, value in (scores["oks"] or {}).items()},
        },
    )


def _by(section: str, *keys: str) -> Callable[[Scores], Column]:
    return lambda scores: {row: [own[key] for key in keys] for row, own in scores[section].items()}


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
