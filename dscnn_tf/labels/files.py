"""Opening label files."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from dscnn_tf.errors import InputError, require


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(f"{path}: not valid JSON at line {error.lineno}: {cause}.") from error


def read_yaml(path: Path, as_text: bool = False) -> Any:
    """With `as_text`, every value stays as it was written, so that a name such as `007` or `no` survives."""
    try:
        return yaml.load(read_text(path), yaml.BaseLoader if as_text else yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def read_mat(path: Path) -> dict[str, Any]:
    """The variables of a MATLAB file."""
    import scipy.io

    require(path.is_file(), f"{path}: no such file.")
    try:
        content = scipy.io.loadmat(path)
    except NotImplementedError as error:
        raise InputError(f"{path}: a MATLAB 7.3 file. Save it again with `save -v7`.") from error
    except Exception as error:  # SciPy lets through whatever its parser trips over.
        raise InputError(f"{path}: not a MATLAB file, or a damaged one ({error}).") from error
    return {name: value for name, value in content.items() if not name.startswith("__")}


@contextlib.contextmanager
def expecting(source: Path | str, form: str) -> Iterator[None]:
    """Turns a missing key or a value of the wrong kind, met while taking a file apart, into one line."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{source}: not {form}: an entry lacks {error}.") from error
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{source}: not {form} ({error}).") from error
