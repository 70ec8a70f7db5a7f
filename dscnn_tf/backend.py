"""Starting TensorFlow without its chatter."""

import contextlib
import ctypes
import os
import platform
import sys
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Holds back what native code writes to standard error, and shows it only if the block fails."""
    sys.stderr.flush()
    saved = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(saved, held.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)


def start_tensorflow() -> None:
    """Imports TensorFlow. Some of its notices come before it reads its log level, hence `quiet`."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with quiet():
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.list_physical_devices()


def keep_freed_memory() -> None:
    """Stops glibc from returning each step's tensors to the system, which clears them for the next."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mappings, most_arenas = -1, -4, -8  # mallopt's numbers for them.
        for option, value in ((trim_threshold, 2**31 - 1), (most_mappings, 0), (most_arenas, 1)):
            ctypes.CDLL(None).mallopt(option, value)
