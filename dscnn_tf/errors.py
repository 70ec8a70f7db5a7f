"""The exception that stands for a user's mistake, and one form for every library's failure to write."""

import contextlib
import errno
import os
from collections.abc import Iterator

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # A full disk, a full quota, a limit on a file's size.


class InputError(ValueError):
    """Bad input. Its message is one line: the file, the value and the way out."""


def require(condition: object, message: str) -> None:
    """Raises an `InputError` unless the condition holds."""
    if not condition:
        raise InputError(message)


@contextlib.contextmanager
def writing(name: str | os.PathLike[str]) -> Iterator[None]:
    """Turns a lack of room in the block into an `OSError` that names a file: its own, or else `name`.

    Python names no file when a write fails. TensorFlow, safetensors and Beam raise exceptions of their own,
    which only quote the system's words.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        code = getattr(error, "errno", None)
        if not isinstance(code, int):
            code = next((known for known in _NO_ROOM if os.strerror(known) in str(error)), None)
        if code not in _NO_ROOM:
            raise
        raise OSError(code, os.strerror(code), getattr(error, "filename", None) or os.fspath(name)) from error
