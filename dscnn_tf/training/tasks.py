"""What differs between training a pose model and training a detector."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from dscnn_tf.networks.layers import Tensor
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.records.reader import read_examples, read_scenes
from dscnn_tf.training import objective, start
from dscnn_tf.training.runs import Checkpoint, DetectorRun, Run
from dscnn_tf.training.validators import DetectorValidator, Validator

Batch = dict[str, Tensor]
Validation = Callable[[Checkpoint], dict[str, float]]  # Gives its figures, and writes its own pictures.


@dataclass(frozen=True)
class PoseTask:
    run: Run

    def compiled(self, synchronized: bool) -> keras.Model:
        run = self.run
        grid = run.grid() if run.recipe.network.softmax == "windows" else None
        network = run.network(synchronized=synchronized, grid=grid)
        objective.compile_network(network, run.recipe, run.grid())
        return network

    def inputs_and_targets(self, batch: Batch, network: keras.Model) -> tuple[Batch, Batch]:
        return objective.inputs_and_targets(batch, network, self.run.recipe)

    def load_start(self, network: keras.Model) -> None:
        print(f"Starting from {start.load_start(network, self.run)}.", file=sys.stderr)

    def validation(self, records: Path, manifest: Manifest, count: int) -> Validation | None:
        examples = list(itertools.islice(read_examples(records, manifest, "validation"), count))
        return Validator(self.run, examples).report if examples else None


@dataclass(frozen=True)
class DetectorTask:
    run: DetectorRun

    def compiled(self, synchronized: bool) -> keras.Model:
        network = self.run.network(synchronized=synchronized, placed=True)
        objective.compile_detector(network, self.run.recipe.training)
        return network

    def inputs_and_targets(self, batch: Batch, _: keras.Model) -> tuple[Batch, Batch]:
        return {"image": batch["image"]}, {"cells": batch["boxes"]}

    def load_start(self, network: keras.Model) -> None:
        print(f"Starting from {start.load_detector_start(network, self.run)}.", file=sys.stderr)

    def validation(self, records: Path, manifest: Manifest, count: int) -> Validation | None:
        scenes = list(itertools.islice(read_scenes(records, manifest, "validation"), count))
        return DetectorValidator(self.run, scenes).report if any(len(one.boxes) for one in scenes) else None


Task = PoseTask | DetectorTask


def task_of(run: Run | DetectorRun) -> Task:
    return DetectorTask(run) if isinstance(run, DetectorRun) else PoseTask(run)


def new_run(task: str, chosen: dict[str, Any], manifest: Manifest, records: str) -> Run | DetectorRun:
    """The run for the settings that a user chose. `records` is their folder, relative to the run's."""
    if task == "detector":
        recipe = start.plan_detector_recipe(chosen, manifest)
        return DetectorRun(recipe, manifest.subject, records, manifest.fingerprint(of_scenes=True))
    return Run(start.plan_recipe(chosen, manifest), manifest.subject, records, manifest.fingerprint())
