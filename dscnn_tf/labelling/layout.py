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


def saved_folder(labels: Path) -> Path:
    """The folder for videos' frames, and for copies of photos."""
    return photo_root(labels) / f"{labels.stem}_images"


def saved_names(sources: Sequence[Source], labels: Path, copy: bool) -> dict[Source, Path]:
    """Within `saved_folder`: a folder for each video's frames, and a name for each photo to `copy`.

    Those are the photos outside `photo_root`, which Datumaro does not load, not even through a link.
    """
    root = photo_root(labels).resolve()
    videos = [source for source in sources if source.is_video]
    folders = numbered(source.name.with_suffix(".video") for source in videos)
    outside = [s for s in sources if copy and not s.is_video and not s.path.resolve().is_relative_to(root)]
    return {
        **{source: folder.with_suffix("") for source, folder in zip(videos, folders, strict=True)},
        **dict(zip(outside, numbered(source.name for source in outside), strict=True)),
    }


def frame_name(folder: Path, index: int) -> Path:
    return folder / f"frame{index:06}.jpg"


def file_name(photo: Path, root: Path) -> str:
    """A photo's path from `root`, or its whole path where there is none, as between Windows' drives."""
    whole, start = photo.parent.resolve() / photo.name, root.resolve()
    if not whole.is_relative_to(start) and photo.resolve().is_relative_to(start):
        whole = photo.resolve()
    return Path(os.path.relpath(whole, start) if whole.drive == start.drive else whole).as_posix()
