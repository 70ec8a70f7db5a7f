"""The HTTP interface."""

import asyncio
import base64
import io
from importlib import resources
from typing import Annotated, Any

import PIL.Image
from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.requests import ClientDisconnect

from dscnn_tf import __version__
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.images import TooManyPixels, check_header, decode_image
from dscnn_tf.prediction.predictor import Predictor, parse_boxes
from dscnn_tf.prediction.results import Result
from dscnn_tf.serving.schema import Health, Prediction, Refusal
from dscnn_tf.serving.settings import ServeSettings

_WORKERS = 2  # Images decoded at once. A model fills the processor, so more would only take more memory.
_MAX_BOXES = 100
_OVERLAY_SIDE = 1600
_BODY = "request body"
_IMAGE_BODY = {"required": True, "content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": Refusal,
        "description": "400: not an image, or a bad parameter. 408: too slow. 413: too large. 415: a form.",
    },
    503: {"model": Refusal, "description": "Too many requests in hand."},
}
_PAGE_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; frame-ancestors 'none'"
)


def create_app(predictor: Predictor, settings: ServeSettings | None = None) -> FastAPI:
    """An ASGI application around a predictor."""
    limits = settings or ServeSettings()
    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(title="dscnn-tf", version=__version__, docs_url=None, redoc_url=None)
    app.add_exception_handler(InputError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    in_hand, workers = asyncio.Semaphore(limits.max_requests), asyncio.Semaphore(_WORKERS)
    page = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")

    def answer(data: bytes, source: str, boxes: Array | None, overlay: bool) -> dict[str, Any]:
        image = decode_image(data, _BODY)
        result = Result(source, predictor.skeleton, predictor(image, boxes))
        return result.to_json() | ({"overlay": _data_url(result.drawn_on(image))} if overlay else {})

    @app.post(
        "/predict",
        response_model=Prediction,
        response_model_exclude_none=True,
        responses=_REFUSALS,
        openapi_extra={"requestBody": _IMAGE_BODY},
    )
    async def predict(
        request: Request,
        source: Annotated[str, Query(description="A name to return as `source`.")] = "upload",
        box: Annotated[
            list[str] | None, Query(description="Body patches x0,y0,x1,y1, in the detector's place.")
        ] = None,
        overlay: Annotated[bool, Query(description="Also return the image with its poses.")] = False,
    ) -> dict[str, Any]:
        """The poses in the image that is the request's body."""
        require(len(box or ()) <= _MAX_BOXES, f"box: is given more than the limit of {_MAX_BOXES} times.")
        boxes = parse_boxes(box, "box") if box else None
        if in_hand.locked():
            raise HTTPException(503, f"{limits.max_requests} requests are in hand.", {"Retry-After": "1"})
        async with in_hand:
            data = await _read_body(request, limits)
            await run_in_threadpool(check_header, data, _BODY, limits.max_pixels)  # Junk skips the queue.
            async with workers:
                return await run_in_threadpool(answer, data, source, boxes, overlay)

    @app.get("/health")
    async def health() -> Health:
        """The model's joints, and the server's limits."""
        return Health(
            status="ok",
            version=__version__,
            joints=list(predictor.skeleton.joints),
            max_bytes=limits.max_bytes,
            max_pixels=limits.max_pixels,
        )

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": _PAGE_POLICY})

    return app


async def _read_body(request: Request, limits: ServeSettings) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, f"{_BODY}: is a form. Send the image itself: curl --data-binary @photo.jpg")
    too_large = HTTPException(413, f"{_BODY}: is over the limit of {limits.max_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limits.max_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(limits.upload_seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.max_bytes:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"{_BODY}: did not arrive within {limits.upload_seconds:g} s.") from None
    return bytes(body)


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        detail = " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
    return JSONResponse({"detail": detail}, 413 if isinstance(error, TooManyPixels) else 400)


def _data_url(image: Image) -> str:
    picture, jpeg = PIL.Image.fromarray(image), io.BytesIO()
    picture.thumbnail((_OVERLAY_SIDE, _OVERLAY_SIDE))
    picture.save(jpeg, "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
