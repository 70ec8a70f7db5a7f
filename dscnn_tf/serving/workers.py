"""The queue of images that wait for the model."""

import asyncio
from collections.abc import Callable

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

WORKERS = 2  # Images decoded at once. A model fills the processor, so more would only take more memory.


class Workers:
    """Runs a few requests' work at a time, in order of arrival, and only for clients that still wait."""

    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._in_hand, self._free = asyncio.Semaphore(max_requests), asyncio.Semaphore(WORKERS)

    def require_room(self) -> None:
        if self._in_hand.locked():
            raise HTTPException(503, f"{self._max_requests} requests are in hand.", {"Retry-After": "1"})

    async def run[T](self, request: Request, prepare: Callable[[], Callable[[], T]]) -> T:
        """Does the work for a request whose body has been read.

        `prepare` makes the quick checks at once, so that junk skips the queue, and returns the slow work.
        """
        self.require_room()
        async with self._in_hand:
            work = await run_in_threadpool(prepare)
            await self._wait_for_turn(request)
            try:
                return await run_in_threadpool(work)
            finally:
                self._free.release()

    async def _wait_for_turn(self, request: Request) -> None:
        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            patience.reschedule(0)

        if await request.is_disconnected():
            raise ClientDisconnect
        try:
            async with asyncio.timeout(None) as patience:
                watcher = asyncio.create_task(watch())
                try:
                    await self._free.acquire()
                finally:
                    watcher.cancel()
        except TimeoutError:
            raise ClientDisconnect from None
