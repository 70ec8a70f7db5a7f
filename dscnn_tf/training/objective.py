"""The losses (Eqs. 6-8) and the optimiser. Each loss is a mean over pairs, where Eq. 8 has a sum."""

import keras
import numpy as np
from keras import ops

from dscnn_tf.networks.layers import Tensor
from dscnn_tf.records.pairs import UNKNOWN
from dscnn_tf.training.muon import Muon
from dscnn_tf.training.recipe import TrainingSettings

_WARM_UP = 0.04  # The share of a run in which the learning rate rises.


def detection_loss(classes: Tensor, logits: Tensor) -> Tensor:
    """Eq. 6, as (B,), with the softmax over the labelled joints: naming any other costs nothing."""
    logarithms = ops.log_softmax(ops.where(classes == UNKNOWN, -1e9, logits))
    return -ops.mean(ops.sum(ops.where(classes == 1, logarithms, 0.0), axis=-1), axis=-1)


def absolute_loss(truth: Tensor, offsets: Tensor) -> Tensor:
    return ops.mean(ops.sum(ops.abs(_errors(truth, offsets)), axis=(2, 3)), axis=-1)


def squared_loss(truth: Tensor, offsets: Tensor) -> Tensor:
    """Eq. 7, if `truth` holds only the nearest joint."""
    return ops.mean(ops.sum(ops.square(_errors(truth, offsets)), axis=(2, 3)), axis=-1)


def dense_loss(joints: Tensor, maps: Tensor) -> Tensor:
    """The cross-entropy of each joint's softmax over a map (B, H, H, L), with the four cells around it."""
    _, cells, _, count = maps.shape
    known = ops.logical_not(ops.isnan(joints))
    places = ops.clip(ops.where(known, joints, 0.0) * cells - 0.5, 0, cells - 1)
    nearness = ops.relu(1 - ops.abs(places[:, None] - np.arange(cells, dtype=np.float32)[:, None, None]))
    nearness = nearness * ops.cast(known, "float32")[:, None]
    target = ops.reshape(nearness[:, :, None, :, 1] * nearness[:, None, :, :, 0], (-1, cells**2, count))
    logarithms = ops.log_softmax(ops.reshape(maps, (-1, cells**2, count)), axis=1)
    return -ops.mean(ops.sum(target * logarithms, axis=1), axis=-1)


def _errors(truth: Tensor, offsets: Tensor) -> Tensor:
    """Zero where the truth is NaN."""
    known = ops.logical_not(ops.isnan(truth))
    return (offsets - ops.where(known, truth, 0.0)) * ops.cast(known, "float32")


def inputs_and_targets(
    batch: dict[str, Tensor], network: keras.Model, settings: TrainingSettings
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """A `PairDrawer`'s batch as `fit` takes it."""
    targets = {"logits": batch["classes"], "offsets": batch["offsets"], "dense": batch["joints"]}
    if settings.localisation == "squared":
        targets["offsets"] = ops.where(batch["classes"][..., 1:, None] == 1, batch["offsets"], np.nan)
    return {key: batch[key] for key in network.input}, {key: targets[key] for key in network.output}


def learning_rates(settings: TrainingSettings) -> keras.optimizers.schedules.LearningRateSchedule:
    schedules, rate = keras.optimizers.schedules, settings.learning_rate
    if settings.schedule == "stepped":
        return schedules.ExponentialDecay(rate, -(-settings.steps // 3), 0.1, staircase=True)
    rising = max(1, round(_WARM_UP * settings.steps))
    return schedules.CosineDecay(
        rate / 20, max(1, settings.steps - rising), 0.005, warmup_target=rate, warmup_steps=rising
    )


def compile_network(network: keras.Model, settings: TrainingSettings) -> None:
    options = {"learning_rate": learning_rates(settings), "weight_decay": settings.weight_decay}
    if settings.optimizer == "muon":
        optimizer = Muon(network.compute_dtype, **options, beta_2=0.99)
    elif settings.optimizer == "adamw":
        optimizer = keras.optimizers.AdamW(**options, beta_2=0.99)
    else:
        optimizer = keras.optimizers.SGD(**options, momentum=0.9)
    optimizer.exclude_from_weight_decay([v for v in network.trainable_weights if v.name != "kernel"])
    localisation = absolute_loss if settings.localisation == "absolute" else squared_loss
    losses = {"logits": detection_loss, "offsets": localisation, "dense": dense_loss}
    weights = {"logits": settings.lambda_d, "offsets": 1.0, "dense": settings.dense_loss}
    network.compile(
        optimizer,
        loss={key: losses[key] for key in network.output},
        loss_weights={key: weights[key] for key in network.output},
        jit_compile=False,
    )
    network.optimizer.build(network.trainable_weights)
