"""A file of users' own boxes."""

import json
import unicodedata
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Any

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array
from dscnn_tf.prediction.files.sources import Source
from dscnn_tf.prediction.predictor import checked_boxes


def read_boxes(path: Path, sources: list[Source]) -> dict[Source, Array]:
    """Each source's boxes (N, 4), from a JSON object whose keys are file names or the ends of paths."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(_parts(key) for key, _ in pairs).items():
            require(count == 1, f'{path}: lists "{"/".join(key)}" {count} times. Join its boxes in one list.')
        return dict(pairs)

    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=unique)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not JSON in UTF-8 ({error}).") from error
    require(isinstance(content, dict), f'{path}: must be an object like {{"a.jpg": [[x0, y0, x1, y1]]}}.')
    listed = {_parts(key): checked_boxes(boxes, f'{path}: "{key}"') for key, boxes in content.items()}

    owners: dict[tuple[str, ...], Source] = {}
    for source in sources:
        parts = _parts(str(source.path.absolute()))
        key = next((parts[start:] for start in range(len(parts)) if parts[start:] in listed), None)
        if key is None:
            raise InputError(f"{path}: does not list {source.path}. Give it boxes, or [] for nobody.")
        owner = owners.setdefault(key, source)
        require(
            owner == source,
            f'{path}: "{"/".join(key)}" fits both {owner.path} and {source.path}. Add their folders.',
        )
    return {source: listed[key] for key, source in owners.items()}


def _parts(path: str) -> tuple[str, ...]:
    """Either kind of slash separates folders."""
    return PureWindowsPath(unicodedata.normalize("NFC", path)).parts
