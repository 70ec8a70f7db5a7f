"""Running a predictor over photos and videos, where a bad file costs only its own result."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dscnn_tf.artifacts import replacing
from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.media.images import read_image, write_image
from dscnn_tf.media.video import VideoWriter, open_video
from dscnn_tf.prediction.detection.detector import NoDetector
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.sources import Source
from dscnn_tf.prediction.files.writers import Writer
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings


@dataclass(frozen=True)
class Batch:
    predictor: Predictor
    tracking: TrackSettings
    boxes: Mapping[Source, Array]
    overlays: Mapping[Source, Path]
    writer: Writer

    def run(self, sources: list[Source], report: Callable[[str], None]) -> None:
        """Writes each result as it is found, and reports each file that cannot be read to its end."""
        with progress_bar(len(sources), "file", hidden=len(sources) == 1) as progress:
            for source in sources:
                try:
                    (self._video if source.is_video else self._photo)(source)
                except NoDetector:
                    raise
                except InputError as error:
                    report(str(error))
                progress.update()

    def _photo(self, source: Source) -> None:
        image = read_image(source.path)
        poses = self.predictor(image, self.boxes.get(source))
        result = Result(str(source.path), self.predictor.skeleton, poses)
        self.writer.write(result)
        if target := self.overlays.get(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as partial:
                write_image(partial, result.drawn_on(image))

    def _video(self, source: Source) -> None:
        tracker = Tracker(self.predictor, self.tracking, self.boxes.get(source))
        with open_video(source.path) as video, contextlib.ExitStack() as stack:
            progress = stack.enter_context(progress_bar(video.count, "frame", source.path.name))
            overlay = None
            if target := self.overlays.get(source):
                target.parent.mkdir(parents=True, exist_ok=True)
                overlay = stack.enter_context(contextlib.closing(VideoWriter(target, video.rate)))
            for frame in video:
                poses = tracker(frame.image, frame.time)
                result = Result(str(source.path), self.predictor.skeleton, poses, frame.index)
                self.writer.write(result)
                if overlay:
                    overlay.write(result.drawn_on(frame.image), frame.time)
                progress.update()
