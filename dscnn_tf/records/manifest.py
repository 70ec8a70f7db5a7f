"""The manifest: what a folder of records holds. It is written last."""

import dataclasses
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.artifacts import Format
from dscnn_tf.errors import require
from dscnn_tf.ownership import checksum
from dscnn_tf.skeleton import Framing, Skeleton

RECORDS = Format("a set of records", "manifest.json", 2, "dscnn preprocess")


def in_whole_frames(framing: Framing, accompanied: float) -> bool:
    """Whether a pose model learns to find its subject in a whole frame, with no detector."""
    return framing == "frame" and accompanied < 0.5


@dataclass(frozen=True)
class Subject:
    """What the training labels say about their subject. It travels through records, run and export."""

    skeleton: Skeleton
    framing: Framing
    reference_ratio: float  # The median of d(J) over the body patch's side.
    frame_share: float  # The median span of the joints over the photo's long side.
    upright: bool  # False if subjects point every way, as animals seen from above do.
    accompanied: float = 0  # The share of subjects whose photo shows another.

    @property
    def whole_frames(self) -> bool:
        return in_whole_frames(self.framing, self.accompanied)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "skeleton": self.skeleton.to_json()}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Subject:
        return cls(**{**content, "skeleton": Skeleton.from_json(content["skeleton"])})


@dataclass(frozen=True)
class Shard:
    file: str
    split: str
    people: int
    sha256: str


@dataclass(frozen=True)
class SceneShard:
    file: str
    split: str
    photos: int
    sha256: str


@dataclass(frozen=True)
class Manifest:
    subject: Subject
    sources: list[str]
    formats: list[str]  # Of the sources.
    settings: dict[str, Any]
    shards: list[Shard]
    skipped: dict[str, int]
    scenes: list[SceneShard]
    distinct: int  # The training subjects, less those who have hardly changed since an earlier frame.

    def count(self, split: str) -> int:
        return sum(shard.people for shard in self.shards if shard.split == split)

    def files(self, folder: Path, split: str) -> list[str]:
        return [str(folder / shard.file) for shard in self.shards if shard.split == split and shard.people]

    def scene_count(self, split: str) -> int:
        return sum(shard.photos for shard in self.scenes if shard.split == split)

    def scene_files(self, folder: Path, split: str) -> list[str]:
        return [str(folder / shard.file) for shard in self.scenes if shard.split == split and shard.photos]

    def fingerprint(self, of_scenes: bool = False) -> str:
        """The same for the same people, or the same scenes, wherever the folder is."""
        checksums = [shard.sha256 for shard in (self.scenes if of_scenes else self.shards)]
        return hashlib.sha256("".join(checksums).encode()).hexdigest()[:16]

    def write(self, folder: Path) -> None:
        counts = {split: self.count(split) for split in ("train", "validation", "test")}
        content = {**dataclasses.asdict(self), "subject": self.subject.to_json()}
        RECORDS.write(folder, {"counts": counts, **content})

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Manifest:
        shards = [Shard(**shard) for shard in content["shards"]]
        subject = Subject.from_json(content["subject"])
        scenes = [SceneShard(**shard) for shard in content.get("scenes", [])]  # Version 1 has none.
        described = {key: content[key] for key in ("sources", "formats", "settings", "skipped")}
        distinct = content.get("distinct", content["counts"]["train"])
        return cls(subject, shards=shards, scenes=scenes, distinct=distinct, **described)


def open_records(folder: Path) -> Manifest:
    """Reads the manifest and checks every shard, so that damage shows before hours of training do."""
    manifest = RECORDS.read(folder, Manifest.from_json)
    shards: list[Shard | SceneShard] = [*manifest.shards, *manifest.scenes]
    for shard in shards:
        require((folder / shard.file).is_file(), f"{folder / shard.file}: no such file.")
        require(
            checksum(folder / shard.file) == shard.sha256,
            f"{folder / shard.file}: truncated or changed. Run `dscnn preprocess` again.",
        )
    return manifest
