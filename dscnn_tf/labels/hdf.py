"""The tables that pandas writes to HDF5 files, as DeepLabCut stores its labels.

pandas' own reader unpickles whatever such a file holds, which would let a label file run code.
"""

import io
import pickle
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.files import expecting

Key = tuple[str, ...]  # The name of a row or a column, at each level of its index.


def read_table(path: Path) -> tuple[list[Key], list[Key], Array]:
    """The names of the R rows and C columns, and the numbers (R, C)."""
    import h5py

    try:
        with expecting(path, "a table of pandas"), h5py.File(path, "r") as file:
            groups = [group for group in file.values() if "pandas_type" in group.attrs]
            require(len(groups) == 1, f"{path}: holds {len(groups)} tables of pandas, not one.")
            rows, columns, blocks = _appendable(groups[0]) if "table" in groups[0] else _fixed(groups[0])
            if not rows:
                return [], columns, np.empty((0, len(columns)))
            values: dict[Key, Array] = {}
            for names, block in blocks:
                require(block.dtype.kind in "fiu", f"{path}: holds more than numbers. Save it as CSV.")
                values |= dict(zip(names, block.reshape(len(rows), len(names)).T, strict=True))
            return rows, columns, np.stack([values[name] for name in columns], axis=1, dtype=np.float64)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: not an HDF5 table, or a damaged one ({error}).") from error


_Stored = tuple[list[Key], list[Key], list[tuple[list[Key], Array]]]  # Rows, columns, and blocks of columns.


def _fixed(group: Any) -> _Stored:
    def array(name: str) -> Array:
        return (
            np.empty(0) if "shape" in group[name].attrs else group[name][()]
        )  # A stand-in for an empty one.

    def index(name: str) -> list[Key]:
        if f"{name}_nlevels" not in group.attrs:
            return [(_text(value),) for value in array(name)]
        levels = [
            [_text(values[code]) if code >= 0 else "" for code in array(f"{name}_label{level}")]
            for level in range(group.attrs[f"{name}_nlevels"])
            for values in [array(f"{name}_level{level}")]
        ]
        return list(zip(*levels, strict=True))

    blocks = [(index(f"block{n}_items"), array(f"block{n}_values")) for n in range(group.attrs["nblocks"])]
    return index("axis1"), index("axis0"), blocks


def _appendable(group: Any) -> _Stored:
    table = group["table"]

    def keys(names: list[Any]) -> list[Key]:
        return [tuple(map(_text, name)) for name in names]

    blocks = [
        (keys(_plain(table.attrs[f"{name}_kind"])), table[name])
        for name in _plain(group.attrs["values_cols"])
    ]
    columns = keys(_plain(group.attrs["non_index_axes"])[0][1])
    return [(_text(value),) for value in table["index"]], columns, blocks


def _text(value: Any) -> str:
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def _plain(pickled: bytes) -> Any:
    """Lists, tuples, text and numbers only."""
    return _PlainData(io.BytesIO(pickled)).load()
