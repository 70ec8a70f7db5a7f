"""The HTTP interface."""

import base64
import io
from collections.abc import Callable
from importlib import resources
from typing import Annotated, Any, get_origin

import numpy as np
import PIL.Image
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from dscnn_tf import __version__
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.drawing import VISIBLE, joint_colours
from dscnn_tf.media.images import TooManyPixels, check_header, decode_image
from dscnn_tf.prediction.inputs import checked_boxes, checked_detections
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result, draw
from dscnn_tf.prediction.tracking.tracker import TrackSettings
from dscnn_tf.serving.origins import check_origin
from dscnn_tf.serving.schema import FrameQuery, Health, ImageQuery, NewStream, PhotoQuery, Prediction, Refusal
from dscnn_tf.serving.settings import ServeSettings
from dscnn_tf.serving.streams import Streams
from dscnn_tf.serving.uploads import BODY, Uploads, unpack
from dscnn_tf.serving.workers import Workers

_MAX_BOXES = 100
_OVERLAY_SIDE = 1600
_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    "image/*": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"image": _FILE}}},
}
_TAKES_AN_IMAGE: dict[str, Any] = {
    "response_model": Prediction,
    "openapi_extra": {"requestBody": {"required": True, "content": _BODIES}},
    "responses": {
        "4XX": {
            "model": Refusal,
            "description": "400: not an image, or a bad parameter. 403: from another site. "
            "404: no such stream. 408: too slow. 409: the stream is busy. 413: too large.",
        },
        503: {"model": Refusal, "description": "Too many requests in hand."},
    },
}
_PAGE_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; script-src 'self'; style-src 'self'; "
    "img-src data: blob:; media-src blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


def create_app(
    predictor: Predictor, settings: ServeSettings | None = None, tracking: TrackSettings | None = None
) -> FastAPI:
    """An ASGI application around a predictor. `tracking` is for streams."""
    limits = settings or ServeSettings()
    origins, uploads, workers = limits.origins(), Uploads(limits), Workers(limits.max_requests)
    streams = Streams(predictor, tracking or TrackSettings(), limits.max_streams)

    async def admit(request: Request) -> None:
        check_origin(request, origins)

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="dscnn-tf", version=__version__, docs_url=None, redoc_url=None, dependencies=[Depends(admit)]
    )
    for mistake in (InputError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(mistake, _refuse)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )

    async def answer(request: Request, query: ImageQuery, find: Callable[[str, Image], Result]) -> Response:
        """Receives a request's image, and answers with what `find` makes of its name and pixels."""
        workers.require_room()
        body = await uploads.read(request)

        def prepare() -> Callable[[], Response]:
            data, name = unpack(body, request.headers.get("content-type", ""))
            check_header(data, BODY, limits.max_pixels)
            return lambda: work(data, (name or "upload") if query.source is None else query.source)

        def work(data: bytes, source: str) -> Response:
            image = decode_image(data, BODY)
            result = find(source, image)
            overlay = {"overlay": _data_url(draw(image, result.poses))} if query.overlay else {}
            return JSONResponse(result.to_dict(query.angles) | overlay)

        return await workers.run(request, prepare)

    @app.post("/predict", dependencies=[_only(PhotoQuery)], **_TAKES_AN_IMAGE)
    async def predict(request: Request, query: Annotated[PhotoQuery, Query()]) -> Response:
        """The poses in one image, which is the request's body or the one file of a form."""
        require(not (query.box and query.detections), "box and detections: give only one of them.")
        boxes = _boxes(query.box, "box", checked_boxes)
        detections = _boxes(
            query.detections, "detections", lambda *given: np.column_stack(checked_detections(*given))
        )

        def find(source: str, image: Image) -> Result:
            return Result(source, predictor.skeleton, predictor(image, boxes, detections=detections))

        return await answer(request, query, find)

    @app.post("/streams", status_code=201, dependencies=[_only(None)])
    async def open_stream() -> NewStream:
        """Starts following the people of one video or camera."""
        return NewStream(stream=streams.open())

    @app.post("/streams/{stream}", dependencies=[_only(FrameQuery)], **_TAKES_AN_IMAGE)
    async def track(request: Request, stream: str, query: Annotated[FrameQuery, Query()]) -> Response:
        """The poses in a stream's next frame, with their track numbers."""
        follow = streams.find(stream)
        return await answer(request, query, lambda source, image: follow(source, image, query.time))

    @app.get("/health", dependencies=[_only(None)])
    async def health() -> Health:
        """The model's joints, how to draw them, and the server's limits."""
        joints = predictor.skeleton.joints
        return Health(
            status="ok",
            version=__version__,
            joints=list(joints),
            limbs=[(joints[a], joints[b]) for a, b in predictor.skeleton.limbs],
            colours=dict(zip(joints, joint_colours(predictor.skeleton), strict=True)),
            visible_score=VISIBLE,
            max_bytes=limits.max_bytes,
            max_pixels=limits.max_pixels,
        )

    _add_page(app)
    return app


def _add_page(app: FastAPI) -> None:
    files = {file.name: file.read_bytes() for file in resources.files(__package__).joinpath("page").iterdir()}

    @app.get("/page/{name}", include_in_schema=False)
    async def part(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], headers=_PAGE_HEADERS, media_type=_PAGE_TYPES.get(name.split(".")[-1]))

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return await part("index.html")


def _only(query: type[BaseModel] | None) -> Any:
    """A dependency that refuses the parameters which FastAPI would ignore: unknown and repeated ones."""
    fields = query.model_fields if query else {}

    async def check(request: Request) -> None:
        for name in request.query_params:
            require(
                name in fields, f"{name}: no such parameter. This route takes {', '.join(fields) or 'none'}."
            )
            once = len(request.query_params.getlist(name)) == 1
            require(once or get_origin(fields[name].annotation) is list, f"{name}: is given more than once.")

    return Depends(check)


def _boxes(texts: list[str], name: str, check: Callable[[Any, str], Array]) -> Array | None:
    """Each is checked alone, so that one in pixels does not excuse another in shares of the image."""
    require(len(texts) <= _MAX_BOXES, f"{name}: is given more than the limit of {_MAX_BOXES} times.")
    return np.vstack([check([text.split(",")], f"{name}={text}") for text in texts]) if texts else None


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
