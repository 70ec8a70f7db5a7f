"""Progress on standard error: a bar on a terminal, and in a log a line now and then."""

import sys
from typing import TextIO

from tqdm import tqdm

from dscnn_tf.progress import progress

_IN_A_LOG = {"position": 0, "bar_format": "{desc}{r_bar}\n"}  # Whole lines, so that a message starts its own.


def progress_bar(
    total: int | None, unit: str, name: str | None = None, hidden: bool = False, done: int = 0
) -> tqdm:
    style = {} if sys.stderr.isatty() else _IN_A_LOG
    return progress(desc=name, total=total, initial=done, unit=unit, disable=hidden, leave=None, **style)


def print_line(line: str, file: TextIO) -> None:
    """Prints without tearing a bar on the same terminal."""
    if file.isatty() and sys.stderr.isatty():
        tqdm.write(line, file)
    else:
        print(line, file=file, flush=True)
