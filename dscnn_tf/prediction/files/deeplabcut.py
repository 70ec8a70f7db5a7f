"""Results as the table that DeepLabCut's own analysis writes, which movement and others read."""

from collections.abc import Sequence
from pathlib import Path

from dscnn_tf.prediction.files.formats import as_text, csv_rows, keypoints
from dscnn_tf.prediction.files.journal import Record
from dscnn_tf.prediction.files.writers import Records


def save_table(path: Path, records: Records, joints: Sequence[str], tracks: int = 0) -> None:
    """A row for each frame or photo, with x, y and likelihood of each joint of each subject.

    With more than one subject, a header row names them, as in a multi-animal project. A video has columns
    for at least so many `tracks`, found or not, so that every table of one arena has one layout.
    """
    names = {name for record in records() for name in _subjects(record)}
    if any("frame" in record for record in records()):
        names |= {("track", number + 1) for number in range(tracks)}
    subjects = sorted(names) or [("subject", 1)]
    parts = ("x", "y", "likelihood")
    columns = [
        ("dscnn", f"{kind}_{number}", as_text(joint), part)
        for kind, number in subjects
        for joint in joints
        for part in parts
    ]
    header = list(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
    with path.open("wb") as file:
        file.write(csv_rows(row for row in header if row[0] != "individuals" or len(subjects) > 1))
        for record in records():
            found = _subjects(record)
            row = [record.get("frame", as_text(record["source"], "./"))]
            for name in subjects:
                row += keypoints(found[name], joints) if name in found else [None] * len(joints) * len(parts)
            file.write(csv_rows([row]))


def _subjects(record: Record) -> dict[tuple[str, int], Record]:
    """A frame's subjects by their tracks, or a photo's by their order."""
    return {
        ("track", person["track"]) if "track" in person else ("subject", number): person
        for number, person in enumerate(record["people"], 1)
    }
