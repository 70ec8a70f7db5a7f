"""Going through a run's photos and videos, where a bad file costs only its own result."""

from collections.abc import Callable, Mapping, Sequence

from dscnn_tf import cores
from dscnn_tf.errors import InputError
from dscnn_tf.media.images import is_sequence
from dscnn_tf.media.photo import Photo
from dscnn_tf.prediction.detection.detector import NoDetector
from dscnn_tf.prediction.files.boxes import Given
from dscnn_tf.prediction.files.journal import Journal
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.sources import Report, Source
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor


def visit(
    sources: Sequence[Source],
    journal: Journal,
    report: Report,
    predictor: Predictor,
    given: Mapping[Source, Given],
    on_photo: Callable[[Source, Photo, list[Pose]], None],
    on_video: Callable[[Source], None],
    needs_pixels: bool = True,
) -> None:
    """Hands on each source that the journal has not finished, and reports each that cannot be read whole.

    `needs_pixels` says whether `on_photo` will ask for them, so that they are decoded ahead.
    """
    if journal.resumed:
        report.note(f"resuming an unfinished run, with {len(sources) - journal.done:,} of its files to go.")
    for earlier in journal.problems:
        report.problem(earlier)
    left = sources[journal.done :]
    photos = [source for source in left if not source.is_video]
    early = predictor.needs_one_core and len(photos) > 1

    def find(source: Source, photo: Photo) -> list[Pose]:
        own = given.get(source, Given())
        return predictor(photo, own.boxes, detections=own.detections)

    def prepare(source: Source) -> tuple[Photo, list[Pose] | None]:
        photo, own = Photo(source.path), given.get(source, Given())
        detector = predictor.detector if own.boxes is None and own.detections is None else None
        photo.preview(detector.enough_side if detector else 0)
        if needs_pixels:
            photo.pixels()
        poses = find(source, photo) if early else None
        return photo, poses

    with progress_bar(len(sources), "file", hidden=len(sources) == 1, done=journal.done) as progress:
        prepared = cores.ahead(prepare, photos)
        for source in left:
            problem = None
            journal.begin()
            try:
                if source.is_video:
                    on_video(source)
                else:
                    photo, poses = next(prepared).result()
                    on_photo(source, photo, find(source, photo) if poses is None else poses)
                    if is_sequence(source.path):
                        report.note(f"{source.path}: has several pages or frames, and only one was read.")
            except NoDetector:
                raise
            except InputError as error:
                report.problem(problem := str(error))
            journal.end(problem)
            progress.update()
