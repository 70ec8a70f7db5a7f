"""Trained weights to go on from: a run's, a SavedModel's, or the shipped ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from dscnn_tf.artifacts import Format
from dscnn_tf.errors import require
from dscnn_tf.networks.weights import Weights
from dscnn_tf.runtimes.savedmodel import open_savedmodel
from dscnn_tf.spec import DETECTOR, MODEL, SHIPPED, DetectorSpec, ModelSpec, find_model
from dscnn_tf.training.runs import RUN, Checkpoint, DetectorRun, Run, parse_run


@dataclass(frozen=True)
class Source[R: Run | DetectorRun]:
    name: str  # A folder, or "shipped".
    kind: type[R]

    @property
    def folder(self) -> Path:
        if self.name == "shipped":
            return SHIPPED / "savedmodel"
        folder = Path(self.name).expanduser()
        return folder if (folder / RUN.file).is_file() else find_model(self.name)

    def run(self) -> R:
        """The run that the weights come from."""
        folder, detector = self.folder, self.kind is DetectorRun
        require(folder.is_dir(), f"--start={self.name}: must be auto, shipped, imagenet, random or a folder.")
        if (folder / RUN.file).is_file():
            return cast(R, self.kind.read(folder))
        require(
            (DetectorSpec if detector else ModelSpec).read(folder).format == "savedmodel",
            f"--start={self.name}: only a run or a SavedModel can be trained further.",
        )
        return cast(R, self._format.read(folder, parse_run))

    def step(self) -> int:
        """That of a SavedModel's weights."""
        return self._format.read(self.folder, lambda content: int(content["step"]))

    @property
    def _format(self) -> Format:
        return DETECTOR if self.kind is DetectorRun else MODEL

    def weights(self) -> Weights:
        """A SavedModel's are as training had them, but for the kernels' rounding to half precision."""
        if (self.folder / RUN.file).is_file():
            return Checkpoint.read(self.folder).result
        model = open_savedmodel(self.folder)
        stored = model.signatures["detector_weights" if self.kind is DetectorRun else "weights"]()
        return {name: value.numpy() for name, value in stored.items()}
