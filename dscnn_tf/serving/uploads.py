"""Receiving images, in bounded memory."""

import asyncio
import math
from collections import OrderedDict
from typing import TYPE_CHECKING

from fastapi import HTTPException, Request
from python_multipart import create_form_parser

from dscnn_tf.errors import InputError, require
from dscnn_tf.serving.settings import ServeSettings

if TYPE_CHECKING:
    from python_multipart.multipart import Field, File

BODY = "request body"
MAX_UPLOADS = 256  # Each holds a socket, of which a process often may have only 1,024.

_CLOSE = {"Connection": "close"}


class Uploads:
    """The bodies that are still arriving.

    They take no place among the requests in hand, so a stalled one keeps nobody waiting. When they are too
    many, or together too large, the one that has been silent for longest is dropped, never the newcomer.
    """

    def __init__(self, limits: ServeSettings) -> None:
        self._limits = limits
        self._bodies: OrderedDict[asyncio.Timeout, bytearray] = OrderedDict()  # The longest silent first.

    async def read(self, request: Request) -> bytes:
        limits = self._limits
        too_large = f"{BODY}: is over the limit of {limits.max_bytes:,} bytes."
        if int(request.headers.get("content-length", 0)) > limits.max_bytes:
            raise HTTPException(413, too_large)
        deadline = asyncio.timeout(limits.upload_seconds)
        try:
            async with deadline:
                self._bodies[deadline] = body = bytearray()
                self._make_room()
                async for chunk in request.stream():
                    if deadline not in self._bodies:  # Dropped just as this chunk came.
                        raise TimeoutError
                    if len(body) + len(chunk) > limits.max_bytes:
                        raise HTTPException(413, too_large)
                    body += chunk
                    self._bodies.move_to_end(deadline)
                    self._make_room()
                return bytes(body)
        except TimeoutError:
            late = f"did not arrive within {limits.upload_seconds:g} s"
            cause = late if deadline in self._bodies else "stalled while other uploads needed its room"
            raise HTTPException(408, f"{BODY}: {cause}.", _CLOSE) from None
        finally:
            self._bodies.pop(deadline, bytearray()).clear()

    def _make_room(self) -> None:
        room = self._limits.max_requests * self._limits.max_bytes
        while len(self._bodies) > MAX_UPLOADS or sum(map(len, self._bodies.values())) > room:
            deadline, body = self._bodies.popitem(last=False)
            body.clear()
            if not deadline.expired():
                deadline.reschedule(0)


def unpack(body: bytes, content_type: str) -> tuple[bytes, str | None]:
    """The image in a request's body, and its file's name if the body is a form."""
    kind, _, options = content_type.partition(";")
    if kind.strip().lower() != "multipart/form-data":
        return body, None
    files: list[File] = []

    def on_field(field: Field) -> None:
        raise InputError(
            f"{BODY}: the form's field `{_text(field.field_name)}` is not a file. "
            "Send only the image, as curl -F image=@photo.jpg does, and put parameters in the query."
        )

    def on_file(file: File) -> None:
        require(not files, f"{BODY}: the form holds several files. Send one image in each request.")
        files.append(file)

    headers = {"Content-Type": f"multipart/form-data;{options}".encode("latin-1")}
    try:
        parser = create_form_parser(headers, on_field, on_file, {"MAX_MEMORY_FILE_SIZE": math.inf})
        parser.write(body)
        parser.finalize()
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{BODY}: not a readable form ({error}).") from error
    require(files, f"{BODY}: the form holds no whole file.")
    files[0].file_object.seek(0)
    return files[0].file_object.read(), _text(files[0].file_name)


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")
