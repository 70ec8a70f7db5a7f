"""A run's folder: `run.json` says what is being trained, and one checkpoint says how far it has come."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import numpy as np
import safetensors.numpy

from dscnn_tf.artifacts import Format, replacing
from dscnn_tf.errors import InputError, require
from dscnn_tf.fusion.fuse import fuse
from dscnn_tf.geometry import Array
from dscnn_tf.networks.build import build_network
from dscnn_tf.networks.detector import build_detector
from dscnn_tf.networks.weights import Weights, get_weights, read_tensors, set_weights
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.mosaics import MosaicDrawer
from dscnn_tf.records.pairs import PairDrawer
from dscnn_tf.spec import DetectorSpec
from dscnn_tf.training.recipe import DetectorRecipe, Recipe
from dscnn_tf.voting import Tensor, Voting
from dscnn_tf.windows import Grid

RUN = Format("a training run", "run.json", 2, "dscnn train")
CHECKPOINT = "checkpoint.safetensors"
# People are harder to detect than one kind of animal, so the pose model gets more boxes and more of the say.
_FOR_PEOPLE: dict[str, Any] = {
    "min_score": 0.2,
    "min_pose_score": 0.5,
    "coarse_side": 160,
    "least_area": 30**2,  # A little under 32 x 32, below which boxes add no AP on val2017.
}
_AVERAGE = "average:"  # Before the name of an averaged weight.


@dataclass(frozen=True)
class _Run:
    NOUN: ClassVar[str]

    recipe: Any
    subject: Subject
    records: str  # Their folder, relative to the run's.
    fingerprint: str  # Of the records.

    def but(self, **changed: Any) -> Self:
        """With other settings in its recipe."""
        return replace(self, recipe=self.recipe.but(**changed))

    def write(self, folder: Path) -> None:
        described = {"recipe": self.recipe.flat(), "subject": self.subject.to_json()}
        RUN.write(folder, {"task": self.recipe.TASK, **vars(self), **described})

    @classmethod
    def read(cls, folder: Path) -> Self:
        run = read_run(folder)
        if not isinstance(run, cls):
            raise InputError(
                f"{folder}: is the run of {run.NOUN} (--task={run.recipe.TASK}), not of {cls.NOUN}."
            )
        return run


@dataclass(frozen=True)
class Run(_Run):
    NOUN = "a pose model"

    recipe: Recipe

    def grid(self) -> Grid:
        return self.recipe.network.grid(self.recipe.fusion, self.subject.reference_ratio)

    def drawer(self) -> PairDrawer:
        recipe = self.recipe
        sides = self.grid().sides if recipe.network.softmax == "joints" else ()
        return PairDrawer(self.subject, recipe.pairs, recipe.network.input_size, sides, recipe.training.seed)

    def fuse(self, logits: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Joints (B, L, 2) in shares of the crop, and their scores (B, L), from one pass over the grid."""
        logits, offsets = map(keras.ops.convert_to_tensor, (logits, offsets))
        if self.recipe.network.softmax == "joints":
            return fuse(logits, offsets, self.grid(), self.recipe.fusion)
        voting = Voting(self.grid(), "windows", self.subject.reference_ratio, keras.ops)
        return voting.elect([voting.votes(logits, offsets)])

    def network(self, **options: Any) -> keras.Model:
        return build_network(self.recipe.network, len(self.subject.skeleton), **options)


@dataclass(frozen=True)
class DetectorRun(_Run):
    NOUN = "a detector"

    recipe: DetectorRecipe

    def drawer(self) -> MosaicDrawer:
        recipe = self.recipe
        return MosaicDrawer(self.subject, recipe.mosaics, recipe.network.detector_size, recipe.training.seed)

    def network(self, **options: Any) -> keras.Model:
        return build_detector(**options)

    def spec(self, form: str) -> DetectorSpec:
        thresholds = _FOR_PEOPLE if self.subject.framing == "person" else {}
        return DetectorSpec(form, self.recipe.network.detector_size, **thresholds)


def parse_run(content: dict[str, Any]) -> Run | DetectorRun:
    """From a `run.json`, or from what an exported model keeps of one."""
    rest = Subject.from_json(content["subject"]), content.get("records", ""), content.get("fingerprint", "")
    if content.get("task") == DetectorRecipe.TASK:
        return DetectorRun(DetectorRecipe.of(**content["recipe"]), *rest)
    return Run(Recipe.from_json(content["recipe"]), *rest)


def read_run(folder: Path) -> Run | DetectorRun:
    return RUN.read(folder, parse_run)


@dataclass(frozen=True)
class Checkpoint:
    step: int
    weights: Weights
    state: list[Array]  # The optimiser's variables, then the dropout layers' seeds.
    average: Weights  # The weights' moving average; empty if the run keeps none.

    @classmethod
    def of(cls, network: keras.Model, step: int, average: Weights) -> Checkpoint:
        return cls(step, get_weights(network), [variable.numpy() for variable in _state(network)], average)

    @property
    def result(self) -> Weights:
        """The weights to predict with."""
        return self.average or self.weights

    def restore(self, network: keras.Model) -> None:
        set_weights(network, self.weights)
        for variable, value in zip(_state(network), self.state, strict=True):
            variable.assign(value)

    def write(self, folder: Path) -> None:
        if not all(np.isfinite(value).all() for value in self.weights.values()):
            raise InputError(f"{folder}: training diverged by step {self.step}. Lower --learning_rate.")
        tensors = {"step": self.step, **self.weights, **{f"state{n}": v for n, v in enumerate(self.state)}}
        tensors |= {_AVERAGE + name: value for name, value in self.average.items()}
        with replacing(folder / CHECKPOINT) as partial:
            safetensors.numpy.save_file(
                {name: np.array(v, order="C") for name, v in tensors.items()}, partial
            )

    @classmethod
    def read(cls, folder: Path) -> Checkpoint:
        require((folder / CHECKPOINT).is_file(), f"{folder}: has no checkpoint yet. Run `dscnn train` again.")
        tensors = read_tensors(folder / CHECKPOINT)
        require("step" in tensors, f"{folder / CHECKPOINT}: not a checkpoint of `dscnn train`.")
        averaged = [name for name in tensors if name.startswith(_AVERAGE)]
        average = {name.removeprefix(_AVERAGE): tensors.pop(name) for name in averaged}
        weights = {name: value for name, value in tensors.items() if "/" in name}
        state = [tensors[f"state{n}"] for n in range(len(tensors) - len(weights) - 1)]
        return cls(int(tensors["step"]), weights, state, average)


def _state(network: keras.Model) -> list[keras.Variable]:
    weights = set(map(id, network.weights))
    seeds = [v for v in network.non_trainable_variables if id(v) not in weights]
    return [*network.optimizer.variables, *seeds]
