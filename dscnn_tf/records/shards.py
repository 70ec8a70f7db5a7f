"""A worker's job: from the labels of one shard's people, or photos, to its TFRecord file."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from dscnn_tf import geometry, provenance
from dscnn_tf.artifacts import replacing
from dscnn_tf.backend import start_tensorflow
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, Image
from dscnn_tf.labels.dataset import Person
from dscnn_tf.media.crops import crop
from dscnn_tf.media.images import read_image
from dscnn_tf.records import proposals
from dscnn_tf.records.example import Example
from dscnn_tf.records.scenes import LabelledPhoto, Scene, subject_box
from dscnn_tf.settings import Settings, setting
from dscnn_tf.skeleton import Framing

_SCENE_SIDE, _SCENE_SUBJECT = 640, 96  # A scene is stored no larger than its long side or its subjects need.


@dataclass(frozen=True)
class RecordSettings(Settings):
    limit: int = setting(0, "Take only this many training people, and no more of other splits.", low=0)
    mu1: float = setting(0.1, "A part patch's least area, in d(J) squared (Eq. 3).", low=0)
    mu2: float = setting(1.0, "A part patch's greatest area, in d(J) squared (Eq. 3).", low=0)
    part_patches: int = setting(256, "The most part patches kept for a person, best first.", low=0)
    body_patches: int = setting(4, "The most body patches kept for a person, best first.", low=0)
    subject_size: int = setting(
        320, "Scale a photo down until the joints span at most this many pixels.", low=32
    )
    seed: int = setting(0, "Seeds the order of people and the pairing of patches.", low=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.mu1 < self.mu2, f"--mu1={self.mu1}: must be less than --mu2={self.mu2}.")


@dataclass(frozen=True)
class Entry:
    person: Person
    source: int
    reference: float
    seed: int


@dataclass
class Outcome:
    written: int = 0
    frame_shares: list[float] = field(default_factory=list)  # One for each person written.
    photos: set[str] = field(default_factory=set)  # The digests of the photos written.
    looks: dict[int, Array] = field(default_factory=dict)  # Each person's thumbnail, by their entry's seed.
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    file: str
    split: str
    entries: list[Entry]
    framing: Framing
    whole_frames: bool
    settings: RecordSettings

    def photos(self) -> list[Path]:
        return [entry.person.image for entry in self.entries]

    def record(self, index: int, photo: Image, outcome: Outcome) -> Example:
        entry = self.entries[index]
        example = make_example(photo, entry, self)
        span = geometry.sizes(geometry.bounds(entry.person.joints)).max()
        outcome.frame_shares.append(float(span / max(photo.shape[:2])))
        outcome.looks[entry.seed] = crop(photo, geometry.body_patch(entry.person.joints), (8, 8)).mean(
            axis=-1
        )
        return example


@dataclass(frozen=True)
class SceneJob:
    file: str
    split: str
    entries: list[LabelledPhoto]
    usual_side: float  # The median long side of a subject's box, in pixels of the photos.

    def photos(self) -> list[Path]:
        return [entry.image for entry in self.entries]

    def record(self, index: int, photo: Image, outcome: Outcome) -> Scene:
        entry, size = self.entries[index], np.array(photo.shape[1::-1])
        image = _scaled(photo, max(_SCENE_SIDE / size.max(), _SCENE_SUBJECT / self.usual_side))
        boxes = np.clip(entry.boxes / np.tile(size, 2), 0, 1) * np.tile(image.shape[1::-1], 2)
        shown = geometry.sizes(boxes).min(axis=-1) > 0
        return Scene(entry.image.name, entry.source, _jpeg(image), boxes[shown], entry.crowd[shown])


def write_shard(job_file: str) -> None:
    """Runs a pickled job, and leaves its `Outcome` beside it. Doing so twice does no harm."""
    start_tensorflow()
    import tensorflow as tf

    from dscnn_tf.records.schema import serialize

    cv2.setNumThreads(1)
    path = Path(job_file)
    job: Job | SceneJob = pickle.loads(path.read_bytes())
    outcome = Outcome()
    with replacing(path.parent.parent / job.file) as partial, tf.io.TFRecordWriter(str(partial)) as writer:
        for index, photo in enumerate(job.photos()):
            try:
                writer.write(serialize(job.record(index, read_image(photo), outcome)))
            except InputError as error:
                outcome.problems.append(str(error))
            else:
                outcome.written += 1
                outcome.photos.add(provenance.digest(photo))
    with replacing(path.with_suffix(".done")) as partial:
        partial.write_bytes(pickle.dumps(outcome))


def make_example(photo: Image, entry: Entry, job: Job) -> Example:
    """Keeps a person's surroundings, or the whole frame if prediction will see whole frames."""
    person, settings, whole = entry.person, job.settings, geometry.whole_image(photo)
    require(
        geometry.inside(geometry.to_patch_frame(person.joints, whole)).any(),
        f"{person.image}: a subject's joints all lie outside its {photo.shape[1]} x {photo.shape[0]} pixels. "
        "Was it resized after labelling?",
    )
    box = np.asarray(subject_box(person, job.framing))
    outline = np.vstack([person.joints, geometry.grown(box, (geometry.JOINT_SPAN - 1) / 2).reshape(2, 2)])
    x0, y0, x1, y1 = (
        whole.astype(int) if job.whole_frames else proposals.surroundings(photo, outline, entry.reference)
    )
    scale = min(1.0, settings.subject_size / proposals.span(outline, entry.reference))
    image = _scaled(photo[y0:y1, x0:x1], scale)
    size = np.array(image.shape[1::-1])
    joints, corners = (
        (points - (x0, y0)) * size / (x1 - x0, y1 - y0) for points in (person.joints, box.reshape(2, 2))
    )
    reference = float(entry.reference * scale)

    wanted = settings.part_patches or settings.body_patches
    pool = proposals.propose(image, joints, reference) if wanted else np.zeros((0, 4), np.float32)
    parts = proposals.part_patches(pool, reference, settings.mu1, settings.mu2)[: settings.part_patches]
    bodies = proposals.body_patches(pool, joints)[: settings.body_patches]
    rng = np.random.default_rng(entry.seed)
    pairing = rng.integers(len(bodies), size=len(parts)) if len(bodies) else np.zeros(0, int)
    return Example(
        person.image.name,
        entry.source,
        _jpeg(image),
        joints,
        person.occluded,
        np.zeros(len(joints), bool) if person.absent is None else person.absent,
        corners.ravel(),
        reference,
        parts,
        bodies,
        pairing,
    )


def _scaled(image: Image, scale: float) -> Image:
    """Never enlarged."""
    size = np.maximum(np.round(np.array(image.shape[1::-1]) * min(1.0, scale)), 1).astype(int)
    return np.asarray(cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)


def _jpeg(image: Image) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", image[..., ::-1], options)[1].tobytes()
