"""Which photos trained a model. The list travels from the records, through the run, to the exported model.

A photo is known by a digest of its file, which outlasts a move or a new name and gives neither away.
"""

from collections.abc import Iterable
from pathlib import Path

from dscnn_tf.artifacts import replacing
from dscnn_tf.ownership import checksum

FILE = "training_photos.txt"
INCOMPLETE = "incomplete"  # Stands among the digests if training began from weights that had no list.
_DIGITS = 16


def digest(photo: Path) -> str:
    return checksum(photo)[:_DIGITS]


def training_photos(folder: Path) -> frozenset[str] | None:
    """The digests that a folder of records, a run or an exported model lists; None in format version 1."""
    for path in (folder / FILE, folder / "assets" / FILE):
        if path.is_file():
            return frozenset(path.read_text(encoding="utf-8").split())
    return None


def write_training_photos(folder: Path, digests: Iterable[str]) -> None:
    with replacing(folder / FILE) as partial:
        partial.write_text("".join(f"{one}\n" for one in sorted(set(digests))), encoding="utf-8")
