"""The queries and the answers, as the OpenAPI description gives them."""

from pydantic import BaseModel, Field


class ImageQuery(BaseModel):
    source: str | None = Field(None, description="A name to return as `source`.")
    angles: bool = Field(False, description="Also return each person's joint angles.")
    overlay: bool = Field(False, description="Also return the image with its poses.")


class PhotoQuery(ImageQuery):
    box: list[str] = Field([], description="Body patches x0,y0,x1,y1, used as given.")
    detections: list[str] = Field(
        [], description="Tight boxes x0,y0,x1,y1, each with an optional confidence."
    )


class FrameQuery(ImageQuery):
    time: float = Field(ge=-1e12, le=1e12, description="The frame's time in seconds. It must rise.")


class Person(BaseModel):
    box: tuple[float, float, float, float] = Field(
        description="x0, y0, x1, y1, in pixels of the upright image."
    )
    score: float = Field(description="From 0 to 1. It ranks whole poses.")
    track: int | None = Field(None, description="In a stream, the same number for the same person.")
    joints: dict[str, tuple[float, float, float]] = Field(description="Each joint's x, y and score, by name.")
    angles: dict[str, float | None] | None = Field(
        None, description="On request, joint angles in degrees; null where a joint is out of view."
    )


class Prediction(BaseModel):
    source: str
    frame: int | None = Field(None, description="In a stream, how many frames came before this one.")
    time: float | None = Field(None, description="In a stream, the frame's time in seconds.")
    people: list[Person]
    overlay: str | None = Field(None, description="On request, the image with its poses, as a data URL.")


class NewStream(BaseModel):
    stream: str = Field(description="Send each frame to /streams/{stream}.")


class Health(BaseModel):
    status: str
    version: str
    joints: list[str]
    limbs: list[tuple[str, str]] = Field(description="The joints to connect in a drawing.")
    colours: dict[str, tuple[int, int, int]] = Field(description="Each joint's colour in an overlay, as RGB.")
    visible_score: float = Field(description="The least score of a joint that is in view.")
    max_bytes: int
    max_pixels: int


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in one line.")
