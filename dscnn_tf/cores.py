"""Sharing the processor's cores among people or photos, which wastes less than splitting each of them."""

import collections
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor

# Those that this process may use, which under `taskset` or in a cluster's job are fewer than the machine's.
COUNT = os.process_cpu_count() or 1
WORKERS = min(COUNT, 4)  # Each holds a photo and the networks, and more would mostly wait for Python's lock.
_THREAD = threading.local()


def in_worker() -> bool:
    """Whether this thread has only one core to itself."""
    return getattr(_THREAD, "worker", False)


def each[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results in order. An item that would be worked on alone is left to the caller and all its cores."""
    if in_worker() or WORKERS == 1:
        return list(map(work, items))
    shared = len(items) - (len(items) % WORKERS == 1)
    futures = [submit(_pool(), work, item) for item in items[:shared]]
    try:
        return [*(future.result() for future in futures), *map(work, items[shared:])]
    finally:
        for future in futures:
            future.cancel()


def ahead[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[Future[R]]:
    """Each item's result in turn, while the workers go on with the next few."""
    waiting = collections.deque[Future[R]]()
    for item in items:
        waiting.append(submit(_pool(), work, item))
        if len(waiting) > WORKERS:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def submit[T, R](pool: Executor, work: Callable[[T], R], item: T) -> Future[R]:
    """Pools take no work once the main thread has ended. A thread that outlives it then does its own."""
    try:
        return pool.submit(work, item)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
        pool.shutdown()
    done = Future[R]()
    try:
        done.set_result(work(item))
    except Exception as error:
        done.set_exception(error)
    return done


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(WORKERS, "dscnn", functools.partial(setattr, _THREAD, "worker", True))


if hasattr(os, "register_at_fork"):  # A child process has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
