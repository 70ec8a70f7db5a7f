"""Progress bars on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress(iterable: Any = None, **options: Any) -> tqdm:
    """A bar that appears only if the work takes a while, and does not flood a log file."""
    pause = 0.3 if sys.stderr.isatty() else 15
    return tqdm(iterable, delay=2, mininterval=pause, maxinterval=pause, smoothing=0.05, **options)
