"""From photos and videos to a COCO file, from where an earlier run stopped."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dscnn_tf.geometry import Array, Image
from dscnn_tf.labelling.annotations import AnnotationSettings, Entry, annotation, write_labels
from dscnn_tf.labelling.doubt import doubt, most_doubtful, thumbnail
from dscnn_tf.labelling.layout import file_name, frame_name, photo_root
from dscnn_tf.names import is_human
from dscnn_tf.prediction.files.boxes import Given
from dscnn_tf.prediction.files.journal import Journal, Record
from dscnn_tf.prediction.files.pictures import Pictures
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.reading import visit
from dscnn_tf.prediction.files.sources import Report, Source
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.settings import setting


@dataclass(frozen=True)
class LabelSettings(AnnotationSettings):
    doubtful: int = setting(
        0, "Keep only this many varied photos or frames that the model is least sure of; 0 for all.", low=0
    )
    every: int = setting(1, "Look at one in this many of a video's frames.", low=1)


@dataclass(frozen=True)
class Labeller:
    """Labels each frame on its own, as a photo. All that it finds waits in the journal until the end."""

    predictor: Predictor
    settings: LabelSettings
    given: Mapping[Source, Given]
    output: Path
    frames: Pictures
    folders: Mapping[Source, Path]  # Of each video's frames.
    journal: Journal

    def run(self, sources: Sequence[Source], report: Report, description: str) -> tuple[int, int]:
        """Returns how many images and annotations it wrote. With no image, it writes no file."""
        visit(sources, self.journal, report, self._photo, self._video)
        chosen = self._choose() if self.settings.doubtful else None

        def kept() -> Iterator[tuple[int, Record]]:
            found = enumerate(self.journal.results())
            return enumerate((record for place, record in found if chosen is None or place in chosen), 1)

        if chosen:
            self._save_frames([record for _, record in kept()])
        counts = [len(record["annotations"]) for _, record in kept()]
        if counts:
            images = ({"id": number, **record["image"]} for number, record in kept())
            found = ({"image_id": n, **entry} for n, record in kept() for entry in record["annotations"])
            photo_root(self.output).mkdir(parents=True, exist_ok=True)  # Datumaro insists on it.
            write_labels(self.output, self.predictor.skeleton, images, found, description)
        return len(counts), sum(counts)

    def _photo(self, source: Source, image: Image) -> None:
        self._label(source, source.path, image, self.given.get(source, Given()).detections, {})

    def _video(self, source: Source) -> None:
        from dscnn_tf.media.video import open_video  # Photos never need PyAV.

        given, start = self.given.get(source, Given()), self.journal.state or 0
        self.frames.tidy(frame_name(self.folders[source], start + n) for n in range(self.settings.every))
        with (
            open_video(source.path) as video,
            progress_bar(video.count, "frame", source.path.name, done=start) as bar,
        ):
            for frame in video.frames(start):
                if frame.index % self.settings.every == 0:
                    name = frame_name(self.folders[source], frame.index)
                    boxes = given.in_frame(frame.index) if given.detections is None else given.detections
                    origin = {
                        "video": source.name.as_posix(),
                        "frame": frame.index,
                        "time": round(frame.time, 6),
                    }
                    self._label(source, self.frames.folder / name, frame.image, boxes, origin)
                    if not self.settings.doubtful:
                        self.frames.write_photo(name, frame.image)
                    self.journal.save(frame.index + 1)
                bar.update()

    def _label(self, source: Source, photo: Path, image: Image, boxes: Array | None, origin: Entry) -> None:
        height, width, _ = image.shape
        boxed = boxes is not None or self.predictor.detector is not None
        poses = self.predictor(image, detections=boxes)
        name = file_name(photo, photo_root(self.output))
        record = {
            "source": str(source.path),
            "image": {"file_name": name, "width": width, "height": height, **origin},
            "annotations": [annotation(pose, width, height, self.settings, boxed) for pose in poses],
        }
        self.journal.add(record | ({"thumbnail": thumbnail(image).hex()} if self.settings.doubtful else {}))

    def _choose(self) -> set[int]:
        people = self.predictor.framing == "person" and is_human(self.predictor.skeleton.joints)
        frames = (
            (doubt(record["annotations"], people), bytes.fromhex(record["thumbnail"]))
            for record in self.journal.results()
        )
        return most_doubtful(frames, self.settings.doubtful)

    def _save_frames(self, records: list[Record]) -> None:
        """Reads each video again, as far as the last of its frames that was chosen."""
        for source, folder in self.folders.items():
            if wanted := {
                record["image"]["frame"] for record in records if record["source"] == str(source.path)
            }:
                from dscnn_tf.media.video import open_video

                self.frames.tidy(frame_name(folder, index) for index in wanted)
                with open_video(source.path) as video:
                    for frame in itertools.islice(video.frames(min(wanted)), max(wanted) - min(wanted) + 1):
                        if frame.index in wanted:
                            self.frames.write_photo(frame_name(folder, frame.index), frame.image)
