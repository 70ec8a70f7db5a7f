"""The answers, as the OpenAPI description gives them."""

from pydantic import BaseModel, Field


class Person(BaseModel):
    box: tuple[float, float, float, float] = Field(
        description="x0, y0, x1, y1, in pixels of the upright image."
    )
    score: float = Field(description="The detector's confidence, or without one the joints' mean score.")
    joints: dict[str, tuple[float, float, float]] = Field(description="Each joint's x, y and score, by name.")


class Prediction(BaseModel):
    source: str
    people: list[Person]
    overlay: str | None = Field(None, description="On request, the image with its poses, as a data URL.")


class Health(BaseModel):
    status: str
    version: str
    joints: list[str]
    max_bytes: int
    max_pixels: int


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in one line.")
