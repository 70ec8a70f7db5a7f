"""What an exported model says about itself, and where to find one. Neither needs TensorFlow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.artifacts import Format
from dscnn_tf.errors import require
from dscnn_tf.fusion.grid import Grid
from dscnn_tf.fusion.mirror import SecondLook
from dscnn_tf.records.manifest import SMALL_SUBJECT, Subject
from dscnn_tf.skeleton import Framing, Skeleton
from dscnn_tf.training.recipe import Recipe

MODEL = Format("an exported model", "assets/model.json", 1, "dscnn export")
SHIPPED = Path(__file__).parent.parent / "models"
LITERT_FILE = "model.tflite"
_PAPER_CHUNK = 32


@dataclass(frozen=True)
class ModelInfo:
    format: str  # "savedmodel" or "litert"
    subject: Subject
    recipe: Recipe
    step: int
    second_look: float = 0  # A person with a joint that scores no more is also read mirrored; 0 for never.

    def __post_init__(self) -> None:
        require(0 <= self.second_look <= 1, f"--second_look={self.second_look}: must be from 0 to 1.")

    @property
    def skeleton(self) -> Skeleton:
        return self.subject.skeleton

    @property
    def framing(self) -> Framing:
        return self.subject.framing

    @property
    def refinements(self) -> int:
        """How many passes look for a small subject in its frame before the one that places its joints."""
        return 2 if self.framing == "frame" and self.subject.frame_share < SMALL_SUBJECT else 0

    def grid(self) -> Grid:
        return self.recipe.network.grid(self.recipe.fusion, self.subject.reference_ratio)

    def mirror(self) -> SecondLook | None:
        look = SecondLook(self.second_look, self.skeleton.mirrored(), self.subject.reference_ratio)
        return look if self.second_look else None

    @property
    def chunk(self) -> int:
        """How many windows the model scores at a time."""
        return _PAPER_CHUNK if self.recipe.network.architecture == "paper" else len(self.grid().windows())

    @property
    def chunks(self) -> int:
        return -(-len(self.grid().windows()) // self.chunk)

    def write(self, folder: Path) -> None:
        recipe = self.recipe.flat()
        for name in ("start", "imagenet"):  # A model is passed around; the folders it came from are private.
            recipe[name] = Path(recipe[name]).name
        MODEL.write(folder, {**vars(self), "subject": self.subject.to_json(), "recipe": recipe})

    @classmethod
    def read(cls, folder: Path) -> "ModelInfo":
        def parse(content: dict[str, Any]) -> "ModelInfo":
            subject, recipe = Subject.from_json(content["subject"]), Recipe.of(**content["recipe"])
            return cls(content["format"], subject, recipe, content["step"], content.get("second_look", 0))

        return MODEL.read(folder, parse)


def find_model(name: str | Path | None) -> Path:
    """The folder of the shipped model, of "int8", or of a path: its newest, if it holds numbered versions."""
    if name is None or name == "int8":
        return SHIPPED / ("default" if name is None else "int8")
    folder = Path(name).expanduser()
    versions = [
        path for path in folder.glob("[0-9]*") if path.name.isdecimal() and (path / MODEL.file).is_file()
    ]
    return max(versions, key=lambda path: int(path.name), default=folder)
