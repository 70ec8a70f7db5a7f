"""From photos and videos to a COCO file, from where an earlier run stopped."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dscnn_tf.geometry import Image
from dscnn_tf.labelling.annotations import AnnotationSettings, Entry, annotation, write_labels
from dscnn_tf.labelling.doubt import doubt, most_doubtful, thumbnail
from dscnn_tf.labelling.layout import file_name, frame_name, photo_root
from dscnn_tf.media.photo import Photo
from dscnn_tf.names import is_human
from dscnn_tf.ownership import Ledger
from dscnn_tf.prediction.files.boxes import Given
from dscnn_tf.prediction.files.journal import Journal, Record
from dscnn_tf.prediction.files.pictures import Pictures
from dscnn_tf.prediction.files.progress import progress_bar
from dscnn_tf.prediction.files.reading import visit
from dscnn_tf.prediction.files.sources import Report, Source
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.settings import setting


@dataclass(frozen=True)
class LabelSettings(AnnotationSettings):
    doubtful: int = setting(
        0, "Keep only this many varied photos or frames that the model is least sure of; 0 for all.", low=0
    )
    every: int = setting(1, "Look at one in this many of a video's frames.", low=1)
    copy_photos: bool = setting(True, "Copy photos from outside the labels' folder into it, as CVAT needs.")


@dataclass(frozen=True)
class Labeller:
    """Labels each frame on its own, as a photo. All that it finds waits in the journal until the end."""

    predictor: Predictor
    settings: LabelSettings
    given: Mapping[Source, Given]
    output: Path
    saved: Pictures
    names: Mapping[Source, Path]  # Within `saved`: of each video's folder, and of each photo's copy.
    journal: Journal

    def run(self, sources: Sequence[Source], report: Report, description: str) -> tuple[int, int]:
        """Returns how many images and annotations it wrote. With no image, it writes no file."""
        visit(sources, self.journal, report, self.predictor, self.given, self._photo, self._video)
        chosen = self._choose() if self.settings.doubtful else None

        def kept() -> Iterator[tuple[int, Record]]:
            found = enumerate(self.journal.results())
            return enumerate((record for place, record in found if chosen is None or place in chosen), 1)

        self._save(record for _, record in kept())
        counts = [len(record["annotations"]) for _, record in kept()]
        if counts:
            images = ({"id": number, **record["image"]} for number, record in kept())
            found = ({"image_id": n, **entry} for n, record in kept() for entry in record["annotations"])
            photo_root(self.output).mkdir(parents=True, exist_ok=True)  # Datumaro insists on it.
            ledger = Ledger(self.output.parent)
            ledger.require_ours(self.output.name)  # Someone may have corrected it during the run.
            write_labels(
                self.output, self.predictor.skeleton, images, found, description, self.predictor.framing
            )
            ledger.add(self.output.name, self.output)
        return len(counts), sum(counts)

    def _photo(self, source: Source, photo: Photo, poses: list[Pose]) -> None:
        path = self.saved.folder / self.names[source] if source in self.names else source.path
        boxed = self.given.get(source, Given()).detections is not None
        self._label(source, path, photo.pixels(), poses, boxed, {})

    def _video(self, source: Source) -> None:
        from dscnn_tf.media.video import open_video  # Photos never need PyAV.

        given, start = self.given.get(source, Given()), self.journal.state or 0
        self.saved.tidy(frame_name(self.names[source], start + n) for n in range(self.settings.every))
        with (
            open_video(source.path) as video,
            progress_bar(video.count, "frame", source.path.name, done=start) as bar,
        ):
            for frame in video.frames(start):
                if frame.index % self.settings.every == 0:
                    name = frame_name(self.names[source], frame.index)
                    boxes = given.in_frame(frame.index) if given.detections is None else given.detections
                    origin = {
                        "video": source.name.as_posix(),
                        "frame": frame.index,
                        "time": round(frame.time, 6),
                    }
                    poses = self.predictor(frame.image, detections=boxes)
                    self._label(
                        source, self.saved.folder / name, frame.image, poses, boxes is not None, origin
                    )
                    if not self.settings.doubtful:
                        self.saved.write_photo(name, frame.image)
                    self.journal.save(frame.index + 1)
                bar.update()

    def _label(
        self, source: Source, photo: Path, image: Image, poses: list[Pose], given: bool, origin: Entry
    ) -> None:
        height, width, _ = image.shape
        boxed = given or self.predictor.detector is not None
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

    def _save(self, records: Iterable[Record]) -> None:
        """Copies these records' photos, and saves their frames unless that was done as they came."""
        sources = {str(source.path): source for source in self.names}
        self.saved.tidy(self.names.values())
        for path, own in itertools.groupby(records, lambda record: record["source"]):
            if (source := sources.get(path)) and not source.is_video:
                self.saved.copy(self.names[source], source.path)
            elif source and self.settings.doubtful:
                self._save_frames(source, {record["image"]["frame"] for record in own})

    def _save_frames(self, source: Source, wanted: set[int]) -> None:
        """Reads a video again, as far as the last frame that is wanted."""
        from dscnn_tf.media.video import open_video

        folder = self.names[source]
        self.saved.tidy(frame_name(folder, index) for index in wanted)
        with open_video(source.path) as video:
            for frame in itertools.islice(video.frames(min(wanted)), max(wanted) - min(wanted) + 1):
                if frame.index in wanted:
                    self.saved.write_photo(frame_name(folder, frame.index), frame.image)
