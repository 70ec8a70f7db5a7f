"""What happens between steps: progress, TensorBoard, validation and checkpoints."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from dscnn_tf.networks.weights import Weights, fold, get_weights, set_weights
from dscnn_tf.progress import progress
from dscnn_tf.records.example import Example
from dscnn_tf.training.objective import learning_rates
from dscnn_tf.training.runs import Checkpoint, Run
from dscnn_tf.training.validation import People, WindowScores

_LOSSES = {"loss": "total", "logits_loss": "detection", "offsets_loss": "localisation", "dense_loss": "dense"}
_SMOOTHED = 10  # Steps that a point of a loss curve averages.
_PAPER_STRIDE, _PAPER_PEOPLE = 16, 8  # Or validation would take `paper` longer than training.
_PICTURES = 8
_AVERAGED_EVERY = 5  # Steps.


class Monitor(keras.callbacks.Callback):
    """Every worker runs one, since reading weights involves them all. Only the chief's has a `folder`."""

    def __init__(self, run: Run, folder: Path | None, step: int, last: int, interval: int) -> None:
        super().__init__()
        self.run, self.folder, self.step, self.last, self.interval = run, folder, step, last, interval
        self.bar = progress(total=last, initial=step, desc="train", unit="step", disable=not folder)
        self.writer = (
            tf.summary.create_file_writer(str(folder / "logs")) if folder else tf.summary.create_noop_writer()
        )
        self.validator: Validator | None = None
        self.figures: dict[str, float] = {}
        self.average: Weights = {}

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        if self.run.recipe.training.average and self.step % _AVERAGED_EVERY == 0:
            self._update_average()
        due = self.step % self.interval == 0 or self.step == self.last
        with self.writer.as_default(self.step):
            if due or self.step % _SMOOTHED == 0:
                for key in _LOSSES.keys() & logs.keys():
                    tf.summary.scalar(f"loss/{_LOSSES[key]}", logs[key])
                tf.summary.scalar("learning_rate", learning_rates(self.run.recipe.training)(self.step - 1))
                self.figures["loss"] = logs["loss"]
                self.model.reset_metrics()
            if due:
                self._save(Checkpoint.of(self.model, self.step, self.average))
        self.bar.set_postfix(self.figures, refresh=False)
        self.bar.update()

    def on_train_end(self, logs: Any = None) -> None:
        self.bar.close()
        self.writer.close()

    def _update_average(self) -> None:
        """Early in a run it looks back a quarter of the way at most, since the first weights are poor."""
        share = min(1.0, _AVERAGED_EVERY / min(self.run.recipe.training.average, self.step / 4))
        weights = get_weights(self.model)
        earlier = self.average or weights
        self.average = {name: (1 - share) * earlier[name] + share * value for name, value in weights.items()}

    def _save(self, checkpoint: Checkpoint) -> None:
        if self.folder:
            checkpoint.write(self.folder)
        if self.validator:
            found = self.validator(checkpoint)
            self.figures["pck"] = found.pck()
            tf.summary.scalar("validation/pck", self.figures["pck"])
            poses, heat = found.pose_pictures(self.run.subject.skeleton, _PICTURES), found.heat_pictures(0)
            tf.summary.image("validation/poses", poses, max_outputs=_PICTURES)
            tf.summary.image("validation/heatmaps", heat, max_outputs=len(heat))
        self.writer.flush()


class Validator:
    """Runs checkpoints on held-out people, in a network of its own that no strategy mirrors."""

    def __init__(self, run: Run, examples: list[Example]) -> None:
        self.paper = run.recipe.network.architecture == "paper"
        if self.paper:
            stride = max(run.recipe.fusion.stride, _PAPER_STRIDE)
            run = dataclasses.replace(run, recipe=run.recipe.but(stride=stride))
        self.run, self.network = run, run.network(folded=True, grid=None if self.paper else run.grid())
        chosen = itertools.islice(examples, _PAPER_PEOPLE if self.paper else None)
        self.people = People.of(chosen, run.recipe.network.input_size)

    def __call__(self, checkpoint: Checkpoint) -> WindowScores:
        set_weights(self.network, fold(checkpoint.result))
        return WindowScores.of(self.network, self.people, self.run)
