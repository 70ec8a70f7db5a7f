"""Results as a SLEAP project of predictions, through sleap-io."""

from pathlib import Path

import numpy as np
import sleap_io

from dscnn_tf.prediction.files.writers import Records
from dscnn_tf.skeleton import Skeleton


def save_project(path: Path, records: Records, skeleton: Skeleton) -> None:
    """Each video has tracks of its own, and each photo is a video of one frame. No pixels are stored."""

    def named(pairs: tuple[tuple[int, int], ...]) -> list[tuple[str, str]]:
        return [(skeleton.joints[first], skeleton.joints[second]) for first, second in pairs]

    nodes = sleap_io.Skeleton(list(skeleton.joints), name="dscnn")
    nodes.add_edges(named(skeleton.limbs))
    nodes.add_symmetries(named(skeleton.flip_pairs))
    videos: dict[str, sleap_io.Video] = {}
    tracks: dict[tuple[str, int], sleap_io.Track] = {}
    frames = []
    for record in records():
        if (source := record["source"]) not in videos:
            videos[source] = video = sleap_io.Video(str(Path(source).absolute()))
            if video.backend:
                video.backend.keep_open = False
        instances = []
        for person in record["people"]:
            track = None
            if number := person.get("track"):
                track = tracks.setdefault((source, number), sleap_io.Track(f"track_{number}"))
            points = np.array(list(person["joints"].values()))
            instances.append(
                sleap_io.PredictedInstance.from_numpy(
                    points[:, :2], nodes, point_scores=points[:, 2], score=person["score"], track=track
                )
            )
        frames.append(sleap_io.LabeledFrame(videos[source], record.get("frame", 0), instances))
    labels = sleap_io.Labels(frames, list(videos.values()), [nodes], list(tracks.values()))
    subjects = sum(map(len, frames))
    _try_room(path, 2**17 + 2**11 * len(videos) + 64 * (len(frames) + subjects * (len(skeleton) + 4)))
    sleap_io.save_slp(labels, str(path), verbose=False)


def _try_room(path: Path, size: int) -> None:
    """Fails unless the disk has `size` bytes, which is more than the project needs. HDF5 would crash."""
    with path.open("wb") as file:
        file.writelines(bytes(2**16) for _ in range(0, size, 2**16))
    path.unlink()
