"""SLEAP projects and packages (`.slp`), through `sleap-io`.

Everything downstream reads photos, so the labelled frames of a video are saved once in the user's cache.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from dscnn_tf.artifacts import replacing
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled, tight_box
from dscnn_tf.labels.dataset import Dataset, Person, empty_photos, nobody
from dscnn_tf.labels.merging import merge
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import as_shown, read_headers
from dscnn_tf.labels.pixels import require_pixels
from dscnn_tf.media.suffixes import VIDEOS
from dscnn_tf.paths import Finder, fold, path_parts
from dscnn_tf.progress import progress
from dscnn_tf.skeleton import Skeleton, skeleton_from_names

_QUALITY = 95  # Of the saved frames, as JPEG.


def open_project(path: Path) -> Any:
    """sleap-io's `Labels`, with no video opened."""
    import sleap_io

    try:
        return sleap_io.load_slp(str(path), open_videos=False)
    except Exception as error:  # sleap-io lets through whatever h5py or its own parser trips over.
        raise InputError(f"{path}: not a SLEAP project, or a damaged one ({error}).") from error


def read(path: Path, options: LabelOptions) -> Dataset:
    """The instances that a person placed or corrected. SLEAP does not train on its predictions either."""
    project = open_project(path)
    chosen = _chosen_skeleton(path, project, options.category)
    joints, skipped = len(chosen.nodes), Counter[str]()
    poses: dict[Any, dict[int, list[Array]]] = {}  # By video and frame.
    unchecked: dict[tuple[Any, int], list[Array]] = {}  # The poses of predictions that nobody corrected.
    for frame in project.labeled_frames:
        own = [instance.numpy() for instance in frame.user_instances if instance.skeleton is chosen]
        skipped["another category"] += len(frame.user_instances) - len(own)
        skipped["prediction that nobody corrected"] += len(frame.unused_predictions)
        if own or frame.is_negative:
            poses.setdefault(frame.video, {}).setdefault(int(frame.frame_idx), []).extend(own)
            unchecked[frame.video, int(frame.frame_idx)] = [
                one.numpy() for one in frame.unused_predictions if own and one.skeleton is chosen
            ]

    finder, parts, listed, others = _finder(path), [], [], []
    for video, frames in poses.items():
        photos = _photos(path, video, sorted(frames), finder, project.videos)
        listed += [nobody(photo, joints, "train") for photo in photos.values()]
        people = [
            Person(photo, pose.astype(np.float64), np.zeros(joints, bool), absent=~labelled(pose))
            for index, photo in photos.items()
            for pose in frames[index]
        ]
        parts.append((path, people))
        others += [  # There may well be a subject there, so finding one is no error.
            replace(nobody(photo, joints, "train"), box=tight_box(pose), crowd=True)
            for index, photo in photos.items()
            for pose in unchecked[video, index]
            if labelled(pose).any()
        ]
    people = merge(parts, skipped)
    headers = read_headers(people)
    people = as_shown(people, options.orientation, headers, {})
    require_pixels(path, people, headers)
    ignored = others + empty_photos(listed, people)
    return Dataset(path, "sleap", _skeleton(chosen), "frame", people, +skipped, ignored)


def _chosen_skeleton(path: Path, project: Any, wanted: str) -> Any:
    used = {
        id(one.skeleton): one.skeleton for frame in project.labeled_frames for one in frame.user_instances
    }
    require(
        used, f"{path}: has no annotations that a person placed or corrected. Predictions are not labels."
    )
    chosen = [one for one in used.values() if not wanted or fold(one.name or "") == fold(wanted.strip())]
    require(
        len(chosen) == 1,
        f"{path}: its skeletons are {', '.join(f'`{one.name}`' for one in used.values())}. Choose one with "
        "--category.",
    )
    return chosen[0]


def _skeleton(own: Any) -> Skeleton:
    skeleton = skeleton_from_names(own.node_names, [(a, b) for a, b in own.edge_inds])
    # People often declare only some symmetries, and mirroring would then put the rest on the wrong side.
    paired = {joint for pair in own.symmetry_inds for joint in pair}
    implied = [pair for pair in skeleton.flip_pairs if paired.isdisjoint(pair)]
    return replace(skeleton, flip_pairs=tuple(sorted([*((a, b) for a, b in own.symmetry_inds), *implied])))


def _photos(path: Path, video: Any, indices: list[int], finder: Finder, videos: list[Any]) -> dict[int, Path]:
    """A photo for each of these frames."""
    if isinstance(video.filename, list):
        require(
            indices[-1] < len(video.filename), f"{path}: labels frame {indices[-1]}, but lists fewer photos."
        )
        return {index: finder.photo(video.filename[index]) for index in indices}
    file = _video_file(path, video.filename, finder, videos)
    status, details = file.stat(), [video.backend_metadata.get(key) for key in ("dataset", "crop")]
    key = hashlib.sha256(ascii((str(file), status.st_size, status.st_mtime_ns, details)).encode()).hexdigest()
    original = video.source_video.filename if file == path and video.source_video else file.name
    name = Path(_file_name(original if isinstance(original, str) else file.name)).stem
    folder = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dscnn", "frames", name, key[:16]
    )
    photos = {index: folder / f"{name}_{index:06}.jpg" for index in indices}
    if missing := {index for index, photo in photos.items() if not photo.is_file()}:
        folder.mkdir(parents=True, exist_ok=True)
        shape = video.backend_metadata.get("shape")
        frames = _frames(file, video, sorted(missing))
        for index, image in progress(
            frames, desc=f"Saving frames of {name}", total=len(missing), unit="frame"
        ):
            if shape is not None and tuple(shape[1:3]) != image.shape[:2]:
                raise InputError(
                    f"{file}: is {image.shape[1]} x {image.shape[0]} pixels, but was labelled at "
                    f"{shape[2]} x {shape[1]}. Use the video that was labelled."
                )
            with replacing(photos[index]) as partial:
                PIL.Image.fromarray(image).save(partial, quality=_QUALITY)
    return photos


def _finder(path: Path) -> Finder:
    return Finder(path, [[path.parent], [Path.cwd()]], [path.parent])


def _file_name(name: str) -> str:
    return "".join(path_parts(name)[-1:])


def _video_file(path: Path, name: str, finder: Finder, videos: list[Any]) -> Path:
    """As in SLEAP, a video may have moved to the project's folder, if no other video there has its name."""
    paths = {video.filename for video in videos if isinstance(video.filename, str)}
    unique = sum(fold(_file_name(other)) == fold(_file_name(name)) for other in paths) == 1
    file = (_finder(path).find(name) or _finder(path).find(_file_name(name))) if unique else finder.find(name)
    if file is None or not file.is_file():
        way = (
            "beside this file"
            if unique
            else "in its own folder beside this file, as another has the same name"
        )
        raise InputError(f"{path}: its video `{name}` is not there. Put it {way}.")
    return file


def _frames(file: Path, video: Any, indices: list[int]) -> Iterator[tuple[int, Array]]:
    """A video file is decoded as `predict` decodes it; sleap-io reads packages, stacks and cropped views."""
    if file.suffix.lower() in VIDEOS and "crop" not in video.backend_metadata:
        from dscnn_tf.media.video import open_video

        wanted = set(indices)
        with open_video(file) as opened:
            for frame in opened.frames(indices[0]):
                if frame.index in wanted:
                    yield frame.index, frame.image
                if frame.index == indices[-1]:
                    return
        raise InputError(f"{file}: ends before frame {indices[-1]}, which is labelled. Use the whole video.")
    try:
        video.open(str(file))
        for index in indices:
            image = video[index]
            if image.dtype != np.uint8:
                raise TypeError(f"they are {image.dtype}, not 8 bits")
            yield index, image[..., 0] if image.shape[-1] == 1 else image[..., :3]
    except Exception as error:  # Each of sleap-io's backends fails in its own way.
        raise InputError(f"{file}: its labelled frames cannot be read ({error}).") from error
    finally:
        video.close()
