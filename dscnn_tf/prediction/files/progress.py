"""Progress on standard error: a bar on a terminal, and in a log a line now and then."""

import sys
from typing import TextIO

from tqdm import tqdm

_LOG_SECONDS = 10


def progress_bar(total: int | None, unit: str, name: str | None = None, hidden: bool = False) -> tqdm:
    """Shows nothing for work that ends at once."""
    if sys.stderr.isatty():
        return tqdm(desc=name, total=total, unit=unit, disable=hidden, delay=0.2, leave=None)
    return tqdm(
        desc=name,
        total=total,
        unit=unit,
        disable=hidden,
        mininterval=_LOG_SECONDS,
        delay=_LOG_SECONDS,
        position=0,
        bar_format="{desc}{r_bar}\n",
    )


def print_line(line: str, file: TextIO) -> None:
    """Prints without tearing a bar on the same terminal."""
    if file.isatty() and sys.stderr.isatty():
        tqdm.write(line, file)
    else:
        print(line, file=file, flush=True)
