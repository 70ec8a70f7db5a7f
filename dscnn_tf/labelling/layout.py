"""Where a labels file's photos are, and what it calls them."""

import os
from collections.abc import Sequence
from pathlib import Path

from dscnn_tf.prediction.files.pictures import numbered
from dscnn_tf.prediction.files.sources import Source


def photo_root(labels: Path) -> Path:
    """The folder that `file_name`s start from: the file's own, or in COCO's layout the one for its images."""
    folder = labels.parent.resolve()
    if folder.name != "annotations":
        return labels.parent
    images = folder.parent / "images"
    subset = images / (labels.stem.partition("person_keypoints_")[2] or "default")
    return subset if subset.is_dir() else images


def frames_folder(labels: Path) -> Path:
    return photo_root(labels) / f"{labels.stem}_frames"


def video_folders(sources: Sequence[Source]) -> dict[Source, Path]:
    """A folder of its own for each video's frames, within `frames_folder`."""
    videos = [source for source in sources if source.is_video]
    names = numbered(source.name.with_suffix(".video") for source in videos)
    return {source: name.with_suffix("") for source, name in zip(videos, names, strict=True)}


def frame_name(folder: Path, index: int) -> Path:
    return folder / f"frame{index:06}.jpg"


def file_name(photo: Path, root: Path) -> str:
    """A photo's path from `root`, or its whole path where there is none, as between Windows' drives."""
    whole, start = photo.parent.resolve() / photo.name, root.resolve()
    return Path(os.path.relpath(whole, start) if whole.drive == start.drive else whole).as_posix()
