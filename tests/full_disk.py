"""A disk that fills, for tests."""

import contextlib
import resource


@contextlib.contextmanager
def room(size):
    """In the block, a write fails part-way once it takes a file past `size` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
