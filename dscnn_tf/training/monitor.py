"""What happens between steps: progress, TensorBoard, validation and checkpoints."""

from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from dscnn_tf.networks.weights import Weights, get_weights
from dscnn_tf.progress import progress
from dscnn_tf.training.objective import learning_rates
from dscnn_tf.training.recipe import FitSettings
from dscnn_tf.training.runs import Checkpoint
from dscnn_tf.training.tasks import Validation

_LOSSES = {"loss": "total", "logits_loss": "detection", "offsets_loss": "localisation", "dense_loss": "dense"}
_SMOOTHED = 10  # Steps that a point of a loss curve averages.
_AVERAGED_EVERY = 5  # Steps.


class Monitor(keras.callbacks.Callback):
    """Every worker runs one, since reading weights involves them all. Only the chief's has a `folder`."""

    def __init__(
        self, settings: FitSettings, folder: Path | None, step: int, last: int, interval: int
    ) -> None:
        super().__init__()
        self.settings, self.folder = settings, folder
        self.step, self.last, self.interval = step, last, interval
        self.bar = progress(total=last, initial=step, desc="train", unit="step", disable=not folder)
        self.writer = (
            tf.summary.create_file_writer(str(folder / "logs")) if folder else tf.summary.create_noop_writer()
        )
        self.validation: Validation | None = None
        self.figures: dict[str, float] = {}
        self.average: Weights = {}

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        if self.settings.average and self.step % _AVERAGED_EVERY == 0:
            self._update_average()
        due = self.step % self.interval == 0 or self.step == self.last
        with self.writer.as_default(self.step):
            if due or self.step % _SMOOTHED == 0:
                for key in _LOSSES.keys() & logs.keys():
                    tf.summary.scalar(f"loss/{_LOSSES[key]}", logs[key])
                tf.summary.scalar("learning_rate", learning_rates(self.settings)(self.step - 1))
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
        share = min(1.0, _AVERAGED_EVERY / min(self.settings.average, self.step / 4))
        weights = get_weights(self.model)
        earlier = self.average or weights
        self.average = {name: (1 - share) * earlier[name] + share * value for name, value in weights.items()}

    def _save(self, checkpoint: Checkpoint) -> None:
        if self.folder:
            checkpoint.write(self.folder)
        for name, figure in self.validation(checkpoint).items() if self.validation else ():
            self.figures[name] = figure
            tf.summary.scalar(f"validation/{name}", figure)
        self.writer.flush()
