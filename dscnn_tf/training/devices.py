"""Where training runs: this machine's devices, or the workers that `TF_CONFIG` lists."""

import json
import os
import sys
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from dscnn_tf.errors import InputError, require


@dataclass(frozen=True)
class Devices:
    strategy: tf.distribute.Strategy
    workers: int
    chief: bool  # Only the chief writes.

    @classmethod
    def start(cls, cpu_devices: int = 1) -> Devices:
        """Comes before any other use of TensorFlow. `cpu_devices` splits the CPU into logical devices."""
        if cpu_devices > 1:
            parts = [tf.config.LogicalDeviceConfiguration()] * cpu_devices
            tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
        if not os.environ.get("TF_CONFIG"):
            devices = [f"CPU:{index}" for index in range(cpu_devices)] if cpu_devices > 1 else None
            return cls(tf.distribute.MirroredStrategy(devices), 1, True)
        try:
            config = json.loads(os.environ["TF_CONFIG"])
            cluster, task = config["cluster"], (config["task"]["type"], int(config["task"]["index"]))
            tasks = [(kind, n) for kind in ("chief", "worker") for n in range(len(cluster.get(kind, [])))]
            chief = tasks.index(task) == 0
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"TF_CONFIG: must be JSON with a cluster and this task's place in it ({error!r})."
            ) from error
        print(f"Waiting for all {len(tasks)} workers of TF_CONFIG to start.", file=sys.stderr)
        return cls(tf.distribute.MultiWorkerMirroredStrategy(), len(tasks), chief)

    @property
    def replicas(self) -> int:
        return int(self.strategy.num_replicas_in_sync)

    def require_agreement(self, step: int) -> None:
        if self.workers > 1:
            steps = self.strategy.gather(self.strategy.run(lambda: tf.constant([step])), axis=0).numpy()
            require(
                len(set(steps)) == 1,
                f"--output: the workers are at steps {steps.tolist()}. They must share one folder.",
            )

    def prepare(self, network: keras.Model) -> None:
        """Keras's `fit` averages a batch and scalar logs over workers, which fails. This steers it clear."""
        if self.workers == 1:
            return
        compute_metrics = network.compute_metrics

        def build(iterator: Any) -> None:
            batch = self.strategy.experimental_local_results(next(next(iter(iterator))[-1]))[0]
            with self.strategy.scope():
                network._symbolic_build(data_batch=batch)

        def as_vectors(*arguments: Any, **options: Any) -> dict[str, tf.Tensor]:
            return {
                name: tf.reshape(value, [1]) for name, value in compute_metrics(*arguments, **options).items()
            }

        network._maybe_symbolic_build, network.compute_metrics = build, as_vectors


def dtype_policy(precision: str) -> str:
    """auto takes bfloat16, which needs no loss scaling, if there are GPUs and all of them have it."""
    if precision == "auto":
        gpus = map(tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU"))
        oldest = min((gpu.get("compute_capability", (0, 0)) for gpu in gpus), default=(0, 0))
        precision = "bfloat16" if oldest >= (8, 0) else "float32"
    return "mixed_bfloat16" if precision == "bfloat16" else "float32"
