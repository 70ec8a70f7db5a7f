"""COCO's `image_id` of each photo and frame. It never depends on which other files there are."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.errors import require
from dscnn_tf.paths import match_paths
from dscnn_tf.prediction.files.detections import coco_images, load_json, subject_categories
from dscnn_tf.prediction.files.sources import Source

# A name's own number has at most 15 digits. Digests lie above those, and below 2^53, which JSON keeps exact.
_DIGESTS = range(10**15, 9 * 10**15)


@dataclass(frozen=True)
class ImageIds:
    ids: dict[str, Any]  # By a source's path; of a video, its first frame's.
    category: int = 1
    certain: bool = False  # Whether they are known to be the ids that the photos' data set uses.

    def of(self, source: str, frame: int | None = None) -> Any:
        return self.ids[source] + frame if frame else self.ids[source]


def ids_from_names(sources: Sequence[Source]) -> ImageIds:
    """The number that ends a photo's name, as in COCO; for any other source, a digest of its name."""
    owners: dict[int, Source] = {}
    for source in sources:
        end = None if source.is_video else re.search(r"(?<![0-9])[0-9]{1,15}$", source.path.stem)
        owner = owners.setdefault(int(end[0]) if end else _digest(source.name), source)
        require(
            owner == source,
            f"{owner.path} and {source.path} would get the same COCO image_id from their names. Pass "
            "--image_ids=paths, or --image_ids=FILE to take the ids from a COCO labels file.",
        )
    cocos = all(re.search(r"(?<![0-9])[0-9]{12}$", source.path.stem) for source in sources)
    return ImageIds({str(source.path): number for number, source in owners.items()}, certain=cocos)


def ids_from_paths(sources: Sequence[Source]) -> ImageIds:
    return ImageIds({str(source.path): _digest(source.path) for source in sources})


def ids_from_labels(path: Path, sources: Sequence[Source]) -> ImageIds:
    """The ids that a COCO labels file gives, of the photos that it lists."""
    content = load_json(path)
    ids = {name: number for number, name in coco_images(content, path).items()}
    photos = [source.path for source in sources if not source.is_video]
    names = match_paths(ids, photos, path, moved=True)
    require(names, f"{path}: lists none of these photos, such as {sources[0].path}.")
    category = min(subject_categories(content, path), default=1)
    return ImageIds({str(photo): ids[name] for photo, name in names.items()}, category, certain=True)


def _digest(path: Path) -> int:
    digest = hashlib.sha256(os.fsencode(unicodedata.normalize("NFC", path.as_posix()))).digest()
    return _DIGESTS[int.from_bytes(digest) % len(_DIGESTS)]
