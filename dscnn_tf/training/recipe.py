"""Every setting that decides what a run learns."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from dscnn_tf.errors import require
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.networks.settings import DetectorSettings, NetworkSettings
from dscnn_tf.records.settings import AugmentationSettings, PairSettings
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class FitSettings(Settings):
    steps: int = setting(0, "Training steps; 0 for a number that suits the records' size.", low=0)
    batch_size: int = setting(
        16, "People, or a detector's mosaics, in a step, over all devices and workers.", low=1
    )
    start: str = setting(
        "auto",
        "The first weights: imagenet, random, shipped, or the folder of a run or SavedModel. auto is shipped "
        "for a `fast` network of the shipped model's shape, unless the records hold LSP; otherwise imagenet.",
    )
    imagenet: str = setting(
        "",
        "The backbone's ImageNet weights, a safetensors file or a hub repository. ResNets default to timm's.",
    )
    optimizer: str = setting(
        "adamw", "The optimiser; muon and sgd have a momentum of 0.9.", of=("adamw", "muon", "sgd")
    )
    learning_rate: float = setting(1e-3, "The greatest learning rate.", low=0, high=10)
    schedule: str = setting(
        "cosine",
        "After a warm-up, a cosine; or a steady rate that falls over the last two fifths of the run; or, "
        "with no warm-up, a tenth after each third of it.",
        of=("cosine", "trapezoid", "stepped"),
    )
    average: int = setting(
        0,
        "Validate and export a moving average of the weights over about this many steps; 0 for none.",
        low=0,
    )
    weight_decay: float = setting(
        0.05, "Decoupled weight decay of kernels, per unit of learning rate.", low=0
    )
    seed: int = setting(
        0, "Seeds the first weights, the order of people and their augmentation.", low=0, high=2**32 - 1
    )


@dataclass(frozen=True)
class TrainingSettings(FitSettings):
    """With the pose model's losses."""

    lambda_d: float = setting(1.0, "The weight of the detection loss (Eq. 8).", low=0)
    localisation: str = setting(
        "wing",
        "The logarithm of each nearby joint's error, its absolute error, or the squared error of the nearest "
        "joint (Eq. 7).",
        of=("wing", "absolute", "squared"),
    )
    dense_loss: float = setting(
        0.5, "`fast` with --softmax=joints: the weight of the body stem's own heatmap loss.", low=0
    )


@dataclass(frozen=True)
class ProcessSettings(Settings):
    """These may change when a run is resumed."""

    save_every: int = setting(
        0, "Steps between checkpoints, each validated; 0 suits the run's length.", low=0
    )
    stop_at: int = setting(0, "Save and stop at this step, to resume later; 0 for the run's last.", low=0)
    shorten: bool = setting(False, "Let a lower --steps end a stopped run sooner than it was planned to.")
    validate: int = setting(128, "The most validation people, or photos, to score at a checkpoint.", low=0)
    precision: str = setting(
        "auto",
        "Of the activations; auto is bfloat16 on GPUs that have it.",
        of=("auto", "float32", "bfloat16"),
    )
    cpu_devices: int = setting(1, "Mirror the network on this many logical CPU devices.", low=1, high=64)


# `--architecture=paper` changes these defaults, to a network and a batch of 64 pairs that fit in memory.
_PAPER_DEFAULTS = {
    "softmax": "joints",
    "part_zoom": 1,
    "backbone": "alexnet",
    "crop_size": 454,
    "dense_width": 4096,
    "dropout": 0.5,
    "window_sizes": (0.5, 1.0),
    "windows": 8,
    "batch_size": 8,
    "learning_rate": 1e-4,
}
# These settings are of the paper's softmax alone, so naming one chooses it. It has defaults of its own.
_OF_JOINT_SOFTMAX = frozenset({"windows", "proposals", "k", "lambda_h", "dense_loss"})
_JOINT_SOFTMAX_DEFAULTS = {"softmax": "joints", "window_sizes": (0.3, 0.5), "localisation": "absolute"}
# What runs and models of that format did without saying.
_VERSION_1 = {"softmax": "joints", "part_zoom": 1, "boxed": 0.6}
_DETECTOR_DEFAULTS = {
    "optimizer": "muon",
    "learning_rate": 2e-3,
    "schedule": "trapezoid",
    "average": 200,
    "tumble": 0.08,
    "colour": 0.7,
}


@dataclass(frozen=True)
class _Settings:
    """Its fields are one of each of the `PARTS`."""

    TASK: ClassVar[str]
    PARTS: ClassVar[tuple[Any, ...]]

    @classmethod
    def of(cls, **chosen: Any) -> Self:
        """The defaults, but for the settings named."""
        rest = cls._defaults(chosen) | chosen
        parts = [kind(**{name: rest.pop(name) for name in _names(kind) & rest.keys()}) for kind in cls.PARTS]
        if rest:
            raise TypeError(f"no such setting: {', '.join(rest)}")
        return cls(*parts)

    @staticmethod
    def _defaults(chosen: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def flat(self) -> dict[str, Any]:
        """The inverse of `of`."""
        return {name: value for part in vars(self).values() for name, value in vars(part).items()}

    def but(self, **changed: Any) -> Self:
        return self.of(**(self.flat() | changed))


@dataclass(frozen=True)
class Recipe(_Settings):
    TASK = "pose"
    PARTS = (NetworkSettings, PairSettings, TrainingSettings, FusionSettings)

    network: NetworkSettings
    pairs: PairSettings
    training: TrainingSettings
    fusion: FusionSettings

    @staticmethod
    def _defaults(chosen: dict[str, Any]) -> dict[str, Any]:
        defaults = _PAPER_DEFAULTS if chosen.get("architecture") == "paper" else {}
        of_joints = (defaults | chosen).get("softmax", implied_softmax(chosen)) == "joints"
        return (_JOINT_SOFTMAX_DEFAULTS if of_joints else {}) | defaults

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Recipe:
        return cls.of(**(_VERSION_1 | content))


@dataclass(frozen=True)
class DetectorRecipe(_Settings):
    TASK = "detector"
    PARTS = (DetectorSettings, AugmentationSettings, FitSettings)

    network: DetectorSettings
    mosaics: AugmentationSettings
    training: FitSettings

    @staticmethod
    def _defaults(chosen: dict[str, Any]) -> dict[str, Any]:
        return _DETECTOR_DEFAULTS


RECIPES = {kind.TASK: kind for kind in (Recipe, DetectorRecipe)}
SETTINGS = (*Recipe.PARTS, DetectorSettings)


def require_settings_of(task: str, chosen: dict[str, Any]) -> None:
    own = set().union(*map(_names, RECIPES[task].PARTS))
    for name in chosen:
        require(name in own, f"--{name}: has no use with --task={task}.")


def _names(kind: type[Settings]) -> set[str]:
    return {field.name for field in dataclasses.fields(kind)}


def implied_softmax(chosen: dict[str, Any]) -> str | None:
    return "joints" if _OF_JOINT_SOFTMAX & chosen.keys() else None
