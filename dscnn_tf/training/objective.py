"""What training minimises, and the optimiser that does so."""

from collections.abc import Callable
from functools import partial

import keras
import numpy as np
from keras import ops

from dscnn_tf.networks.layers import Tensor
from dscnn_tf.training.box_loss import box_loss
from dscnn_tf.training.losses import (
    PENALTIES,
    dense_loss,
    detection_loss,
    localisation_loss,
    nearby_loss,
    window_loss,
)
from dscnn_tf.training.muon import Muon
from dscnn_tf.training.recipe import FitSettings, Recipe
from dscnn_tf.windows import Grid

Losses = dict[str, Callable[[Tensor, Tensor], Tensor]]
_WARM_UP = 0.04  # The share of a run in which the learning rate rises.
_STEADY_FROM, _COOL_DOWN = 100, 0.4  # A trapezoid's steps of rising, and its share of falling.


def inputs_and_targets(
    batch: dict[str, Tensor], network: keras.Model, recipe: Recipe
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """A `PairDrawer`'s batch as `fit` takes it."""
    if recipe.network.softmax == "windows":
        known = 1 - ops.cast(batch["unknown"][..., None], "float32")
        targets = dict.fromkeys(network.output, ops.concatenate([batch["joints"], known], axis=-1))
    else:
        targets = {"logits": batch["classes"], "offsets": batch["offsets"], "dense": batch["joints"]}
        if recipe.training.localisation == "squared":
            targets["offsets"] = ops.where(batch["classes"][..., 1:, None] == 1, batch["offsets"], np.nan)
    return {key: batch[key] for key in network.input}, {key: targets[key] for key in network.output}


class _Trapezoid(keras.optimizers.schedules.LearningRateSchedule):
    """A run that is shortened before its rate falls is the run that it would have been."""

    def __init__(self, rate: float, steps: int) -> None:
        self.rate, self.steps = rate, steps

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        rising, falling = (
            (step + 1) / min(_STEADY_FROM, 0.1 * self.steps),
            (1 - step / self.steps) / _COOL_DOWN,
        )
        return self.rate * ops.minimum(ops.minimum(rising, falling), 1.0)


def learning_rates(settings: FitSettings) -> keras.optimizers.schedules.LearningRateSchedule:
    schedules, rate = keras.optimizers.schedules, settings.learning_rate
    if settings.schedule == "stepped":
        return schedules.ExponentialDecay(rate, -(-settings.steps // 3), 0.1, staircase=True)
    if settings.schedule == "trapezoid":
        return _Trapezoid(rate, settings.steps)
    rising = max(1, round(_WARM_UP * settings.steps))
    return schedules.CosineDecay(
        rate / 20, max(1, settings.steps - rising), 0.005, warmup_target=rate, warmup_steps=rising
    )


def compile_network(network: keras.Model, recipe: Recipe, grid: Grid) -> None:
    settings = recipe.training
    penalty = PENALTIES[settings.localisation]
    losses: Losses
    if recipe.network.softmax == "windows":
        losses = {"logits": partial(window_loss, grid), "offsets": partial(nearby_loss, grid, penalty)}
    else:
        losses = {
            "logits": detection_loss,
            "offsets": partial(localisation_loss, penalty),
            "dense": dense_loss,
        }
    weights = {"logits": settings.lambda_d, "offsets": 1.0, "dense": settings.dense_loss}
    _compile(network, settings, losses, weights)


def compile_detector(network: keras.Model, settings: FitSettings) -> None:
    _compile(network, settings, {"cells": box_loss}, {"cells": 1.0})


def _compile(network: keras.Model, settings: FitSettings, losses: Losses, weights: dict[str, float]) -> None:
    options = {"learning_rate": learning_rates(settings), "weight_decay": settings.weight_decay}
    if settings.optimizer == "muon":
        optimizer = Muon(network.compute_dtype, **options, beta_2=0.99)
    elif settings.optimizer == "adamw":
        optimizer = keras.optimizers.AdamW(**options, beta_2=0.99)
    else:
        optimizer = keras.optimizers.SGD(**options, momentum=0.9)
    optimizer.exclude_from_weight_decay([v for v in network.trainable_weights if v.name != "kernel"])
    network.compile(
        optimizer,
        loss={key: losses[key] for key in network.output},
        loss_weights={key: weights[key] for key in network.output},
        jit_compile=False,
    )
    network.optimizer.build(network.trainable_weights)
