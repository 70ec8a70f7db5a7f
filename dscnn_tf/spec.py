"""What prediction needs to know of an exported model, and where to find one."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf import provenance
from dscnn_tf.artifacts import Format
from dscnn_tf.errors import require
from dscnn_tf.geometry import PATCH_SCALE, Size
from dscnn_tf.skeleton import Framing, Skeleton
from dscnn_tf.voting import Voting
from dscnn_tf.windows import Grid

MODEL = Format("an exported model", "assets/model.json", 2, "dscnn export")
DETECTOR = Format("an exported detector", "assets/detector.json", MODEL.version, "dscnn export")
MODEL_FILES = (  # All that `dscnn export` may write.
    *(MODEL.file, DETECTOR.file, f"assets/{provenance.FILE}"),
    *(f"{network}.{suffix}" for network in ("model", "detector") for suffix in ("tflite", "onnx")),
    *("saved_model.pb", "fingerprint.pb", "variables/variables.*"),
)
SHIPPED = Path(__file__).parent / "models"
MASK_MARGIN = 0.05  # About the margin that training leaves around a boxed person's joints.
_SMALL_SUBJECT = 0.55  # A subject that spans less of its frame than this gets further passes.


@dataclass(frozen=True)
class ModelSpec:
    format: str  # Which runtime runs it.
    skeleton: Skeleton
    framing: Framing
    refinements: int  # The passes that look for a small subject in its frame, before the one that counts.
    size: Size  # Of the crop.
    grid: Grid
    softmax: str
    reference: float  # The usual d(J), as a share of the crop's height.
    chunk: int  # How many windows the model scores at a time.
    second_look: float  # A subject with a joint that is no surer than this gets the flip test; 0 for nobody.
    masked: bool  # Whether the model expects padding in place of what lies outside a tight box.
    merges_poses: bool = False  # A version 1 SavedModel's flip test, which takes no vote.
    whole_frames: bool = True  # Whether it learnt to find its one subject in a whole frame.
    stands_up: bool = False  # Whether a person who lies or hangs is read again, upright.
    patch_scale: float = PATCH_SCALE  # From a tight box to its body patch.

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    @property
    def chunks(self) -> int:
        return -(-len(self.grid.windows()) // self.chunk)

    def voting(self, xp: ModuleType = np) -> Voting:
        return Voting(self.grid, self.softmax, self.reference, xp)

    def write(self, folder: Path, origin: dict[str, Any]) -> None:
        """`origin` says how the model was made. Prediction never reads it."""
        spec = {**dataclasses.asdict(self), "skeleton": self.skeleton.to_json()}
        MODEL.write(folder, {"format": spec.pop("format"), "spec": spec, **origin})

    @classmethod
    def read(cls, folder: Path) -> ModelSpec:
        def parse(content: dict[str, Any]) -> ModelSpec:
            spec = content["spec"] if "spec" in content else _from_version_1(content)
            (width, height), grid = spec["size"], spec["grid"]
            parsed = {
                "skeleton": Skeleton.from_json(spec["skeleton"]),
                "size": (width, height),
                "grid": Grid(tuple(grid["sides"]), grid["stride"], grid["aspect"]),
            }
            return cls(content["format"], **(spec | parsed))

        return MODEL.read(folder, parse)


@dataclass(frozen=True)
class DetectorSpec:
    """A detector may share a model's folder, or have one to itself."""

    format: str
    side: int  # The long side to which an image is scaled.
    min_score: float = 0.5  # See `prediction.detection.base.Detector`.
    least_score: float = 0.002
    min_pose_score: float = 0.3
    coarse_side: int = 0  # That of a second look, which finds subjects who fill the image; 0 for none.
    least_area: int = 0  # A box of fewer pixels gets no pose.

    @property
    def sides(self) -> list[int]:
        return [self.side, self.coarse_side] if 0 < self.coarse_side < self.side else [self.side]

    def write(self, folder: Path, origin: dict[str, Any]) -> None:
        DETECTOR.write(folder, {"spec": dataclasses.asdict(self), **origin})

    @classmethod
    def read(cls, folder: Path) -> DetectorSpec:
        return DETECTOR.read(folder, lambda content: cls(**content["spec"]))


def has_detector(folder: Path) -> bool:
    return (folder / DETECTOR.file).is_file()


def refinements_for(framing: Framing, frame_share: float) -> int:
    return 2 if framing == "frame" and frame_share < _SMALL_SUBJECT else 0


def find_model(name: str | os.PathLike[str] | None) -> Path:
    """The folder of a shipped model, or that of a path: its newest, if it holds numbered versions."""
    if name in (None, "int8") or (name == "savedmodel" and not Path(name).is_dir()):
        return SHIPPED / (name or "int8")
    folder = Path(name or "").expanduser()
    require(
        not (folder / "run.json").is_file(),
        f"{folder}: is a training run. `dscnn export` makes a model of it.",
    )
    versions = [
        path
        for path in folder.glob("[0-9]*")
        if path.name.isdecimal() and ((path / MODEL.file).is_file() or has_detector(path))
    ]
    return max(versions, key=lambda path: int(path.name), default=folder)


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """That version had no spec, only the recipe."""
    subject, recipe = content["subject"], content["recipe"]
    paper, reference = recipe["architecture"] == "paper", subject["reference_ratio"]
    sides = tuple(size * reference for size in recipe["window_sizes"])
    grid = Grid(sides, recipe["stride"] / (170 if paper else recipe["crop_size"]))
    return {
        "skeleton": subject["skeleton"],
        "framing": subject["framing"],
        "refinements": refinements_for(subject["framing"], subject["frame_share"]),
        "size": [recipe["crop_size"]] * 2,
        "grid": dataclasses.asdict(grid),
        "softmax": "joints",
        "reference": reference,
        "chunk": 32 if paper else len(grid.windows()),
        "second_look": content.get("second_look", 0),
        "masked": subject["framing"] == "person",
        "merges_poses": content["format"] == "savedmodel",
    }
