"""Running a predictor over photos and videos, from where an earlier run stopped."""

import contextlib
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Image
from dscnn_tf.media.photo import Photo
from dscnn_tf.prediction.files.boxes import Given
from dscnn_tf.prediction.files.journal import Journal
from dscnn_tf.prediction.files.pictures import Pictures
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.reading import visit
from dscnn_tf.prediction.files.snapshots import load_tracker, save_tracker
from dscnn_tf.prediction.files.sources import Report, Source
from dscnn_tf.prediction.files.writers import Writer
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result, draw
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings

_SAVE_EVERY = 1.0  # Seconds: the most work on a video that a stop can lose.


@dataclass(frozen=True)
class Batch:
    predictor: Predictor
    tracking: TrackSettings
    angles: bool
    given: Mapping[Source, Given]
    overlays: Pictures | None
    names: Mapping[Source, Path]  # Of the overlays.
    writer: Writer
    journal: Journal

    def run(self, sources: Sequence[Source], report: Report) -> None:
        """Writes each result as it is found."""
        with contextlib.closing(self.writer):
            if self.journal.resumed:
                self._saved_tracker()  # A damaged one stops the run here, and not just its video.
                self.writer.resume(self.journal.results)
            on_video = functools.partial(self._video, report)
            drawn = self.overlays is not None
            visit(sources, self.journal, report, self.predictor, self.given, self._photo, on_video, drawn)
            self.writer.finish(self.journal.results)

    def _photo(self, source: Source, photo: Photo, poses: list[Pose]) -> None:
        people = self._write(source, poses)
        if self.overlays:
            self.overlays.write_photo(self.names[source], self._drawn(photo.pixels(), people))

    def _video(self, report: Report, source: Source) -> None:
        from dscnn_tf.media.video import open_video  # Photos never need PyAV.

        given = self.given.get(source, Given())
        fresh = Tracker(self.predictor, self.tracking, given.boxes, detections=given.detections)
        tracker, done = self._saved_tracker() or (fresh, 0)
        earlier, saved = self.journal.results(current=True), -math.inf
        with open_video(source.path) as video, contextlib.ExitStack() as stack:
            if video.rate_is_assumed:
                report.note(
                    f"{source.path}: states no frame rate, so its times assume {video.rate} a second."
                )
            overlay = self.overlays and stack.enter_context(
                self.overlays.video(self.names[source], video.rate)
            )
            start = 0 if overlay else done  # An MP4 cannot be continued, so it is drawn again.
            progress = stack.enter_context(progress_bar(video.count, "frame", source.path.name, done=start))
            for frame in video.frames(start):
                if frame.index < done:
                    people = next(earlier)["people"]
                else:
                    poses = tracker(frame.image, frame.time, detections=given.in_frame(frame.index))
                    people = self._write(source, poses, frame.index, frame.time)
                    if self.journal.path and monotonic() - saved >= _SAVE_EVERY:
                        self.journal.save([frame.index + 1, save_tracker(tracker)])
                        saved = monotonic()
                if overlay:
                    overlay(self._drawn(frame.image, people), frame.time, frame.duration)
                progress.update()

    def _saved_tracker(self) -> tuple[Tracker, int] | None:
        """The tracker of the video in which the earlier run stopped, and how many frames it has seen."""
        if self.journal.state is None:
            return None
        try:
            done, text = self.journal.state
            return load_tracker(text, self.predictor), done
        except Exception as error:  # Damage can trip any of several decoders.
            raise InputError(
                f"{self.journal.path}: damaged ({error}). Delete it, and pass --overwrite to start again."
            ) from error

    def _write(
        self, source: Source, poses: list[Pose], frame: int | None = None, time: float | None = None
    ) -> list[dict[str, Any]]:
        record = Result(str(source.path), self.predictor.skeleton, poses, frame, time).to_dict(self.angles)
        self.journal.add(record)
        self.writer.write(record)
        return record["people"]

    def _drawn(self, image: Image, people: list[dict[str, Any]]) -> Image:
        """Draws the numbers that were written, which are all that a resumed run has."""
        poses = []
        for person in people:
            joints, box = np.array(list(person["joints"].values())), np.array(person["box"])
            skeleton, track = self.predictor.skeleton, person.get("track")
            poses.append(Pose(joints[:, :2], joints[:, 2], box, person["score"], skeleton, track))
        return draw(image, poses)
