"""Going through a run's photos and videos, where a bad file costs only its own result."""

import collections
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Image
from dscnn_tf.media.images import is_sequence, read_image
from dscnn_tf.prediction.detection.detector import NoDetector
from dscnn_tf.prediction.files.journal import Journal
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.sources import Report, Source

_MOST_DECODERS = 4  # Each holds a photo, and more would only wait for the networks.


def visit(
    sources: Sequence[Source],
    journal: Journal,
    report: Report,
    on_photo: Callable[[Source, Image], None],
    on_video: Callable[[Source], None],
) -> None:
    """Hands on each source that the journal has not finished, and reports each that cannot be read whole."""
    if journal.resumed:
        report.note(f"resuming an unfinished run, with {len(sources) - journal.done:,} of its files to go.")
    for earlier in journal.problems:
        report.problem(earlier)
    left = sources[journal.done :]
    decoders = min(os.cpu_count() or 1, _MOST_DECODERS)
    with (
        ThreadPoolExecutor(decoders) as pool,
        progress_bar(len(sources), "file", hidden=len(sources) == 1, done=journal.done) as progress,
    ):
        photos = _ahead(pool, [source.path for source in left if not source.is_video], decoders)
        for source in left:
            problem = None
            journal.begin()
            try:
                if source.is_video:
                    on_video(source)
                else:
                    on_photo(source, next(photos).result())
                    if is_sequence(source.path):
                        report.note(f"{source.path}: has several pages or frames, and only one was read.")
            except NoDetector:
                raise
            except InputError as error:
                report.problem(problem := str(error))
            journal.end(problem)
            progress.update()


def _ahead(pool: ThreadPoolExecutor, paths: Sequence[Path], count: int) -> Iterator[Future[Image]]:
    """Each photo's pixels in turn, while the next `count` are being decoded."""
    waiting: collections.deque[Future[Image]] = collections.deque()
    for path in paths:
        waiting.append(pool.submit(read_image, path))
        if len(waiting) > count:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()
