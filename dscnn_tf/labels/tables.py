"""CSV files as spreadsheets save them: any usual separator, decimal commas, title rows and empty rows."""

import csv
import io
import math
import re
from pathlib import Path

from dscnn_tf.errors import InputError, require
from dscnn_tf.labels.files import read_text

Row = tuple[int, list[str]]  # Its line number and its cells.

_EMPTY = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_GROUPED = re.compile(r"[-+]?\d{1,3}([., ']\d{3})+")


def read_rows(path: Path, heading: str) -> list[Row]:
    """The rows that hold anything, split at the separator that makes `heading` a cell of its own."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(f"{path}: line {reader.line_num} is not CSV ({error}).") from error
        if any(heading in map(str.lower, cells) for _, cells in rows):
            return [(line, cells) for line, cells in rows if any(cells)]
    raise InputError(f"{path}: has no heading `{heading}`, so it is not the table that was expected.")


class Numbers:
    """Reads one file's numbers, which must agree on their decimal mark: else 1.234 could mean two things."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._marks: dict[str, str] = {}

    def __call__(self, cell: str, line: int) -> float:
        """NaN for an empty cell."""
        text = cell.lower().replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        if (text := " ".join(text.split())) in _EMPTY:
            return math.nan
        mark = max(".,", key=text.rfind)
        if mark in text:
            self._marks.setdefault(mark, f"`{cell}` on line {line}")
        whole, _, fraction = text.partition(mark)
        if _GROUPED.fullmatch(whole):
            whole = re.sub("[., ']", "", whole)
        try:
            number = float(f"{whole}.{fraction}" if mark in text else whole)
        except ValueError:
            number = math.inf
        require(math.isfinite(number), f"{self._path}: line {line} has `{cell}` where a number belongs.")
        require(
            len(self._marks) < 2,
            f"{self._path}: has {' and '.join(self._marks.values())}. Save it with one decimal mark, "
            "and no thousands separator.",
        )
        return number
