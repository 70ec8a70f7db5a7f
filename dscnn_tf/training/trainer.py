"""Training a run to its last step, from its start or from its checkpoint."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import keras
import tensorflow as tf

from dscnn_tf.artifacts import check_free
from dscnn_tf.errors import InputError, require
from dscnn_tf.records.manifest import Manifest, open_records
from dscnn_tf.records.reader import training_batches
from dscnn_tf.training.devices import Devices, dtype_policy
from dscnn_tf.training.monitor import Monitor
from dscnn_tf.training.recipe import ProcessSettings, require_settings_of
from dscnn_tf.training.runs import CHECKPOINT, RUN, Checkpoint, DetectorRun, Run, read_run
from dscnn_tf.training.start import list_training_photos
from dscnn_tf.training.tasks import Task, new_run, task_of


@dataclass(frozen=True)
class Outcome:
    step: int
    planned: int
    trained: int  # Steps taken by this call.
    figures: dict[str, float]  # Of the last step: `pck` or `box_ap`, if there is a validation split.


def train(
    records: Path, output: Path, chosen: dict[str, Any], settings: ProcessSettings, task: str = "pose"
) -> Outcome:
    """`chosen` holds the recipe's settings that the user named. A run that is under way keeps its others."""
    require_settings_of(task, chosen)
    manifest = open_records(records)
    devices = Devices.start(settings.cpu_devices)
    if resuming := (output / CHECKPOINT).exists() and (output / RUN.file).exists():
        run = _resumed(output, records, manifest, task, chosen, settings.shorten)
    else:
        where = os.path.relpath(records.resolve(), output.resolve())
        run = new_run(task, chosen, manifest, where)
    recipe, job = run.recipe.training, task_of(run)
    require(
        recipe.batch_size % devices.replicas == 0,
        f"--batch_size={recipe.batch_size}: must be a multiple of the {devices.replicas} devices.",
    )
    with _claimed(output, run) if devices.chief else contextlib.nullcontext():
        checkpoint = Checkpoint.read(output) if resuming else None
        step = checkpoint.step if checkpoint else 0
        devices.require_agreement(step)
        if resuming and recipe.steps < read_run(output).recipe.training.steps:
            require(step < recipe.steps, f"--steps={recipe.steps}: {output} is already at step {step}.")
            if devices.chief:
                run.write(output)
        last = min(settings.stop_at or recipe.steps, recipe.steps)
        if step >= last:
            return Outcome(step, recipe.steps, 0, {})
        network = _network(job, devices, settings.precision)
        batches = _batches(records, manifest, job, network, devices, step)
        interval = settings.save_every or min(max(recipe.steps // 8, 50), 500)
        monitor = Monitor(recipe, output if devices.chief else None, step, last, interval)
        if checkpoint:
            checkpoint.restore(network)
            monitor.average = checkpoint.average
            print(f"Resuming {output} at step {step} of {recipe.steps}.", file=sys.stderr)
        else:
            job.load_start(network)
            if devices.chief:
                list_training_photos(run, records, output)
        del checkpoint

        if devices.chief:
            monitor.validation = job.validation(records, manifest, settings.validate)
        try:
            network.fit(batches, steps_per_epoch=last - step, shuffle=False, verbose=0, callbacks=[monitor])
        except tf.errors.OpError as error:
            if devices.workers == 1:
                raise
            raise ConnectionError(
                f"{output}: a worker was lost ({type(error).__name__}). Start them all again to resume."
            ) from error
    return Outcome(monitor.step, recipe.steps, monitor.step - step, monitor.figures)


def _resumed(
    output: Path, records: Path, manifest: Manifest, task: str, chosen: dict[str, Any], shorten: bool
) -> Run | DetectorRun:
    run = read_run(output)
    require(
        task == run.recipe.TASK,
        f"{output}: holds a run with --task={run.recipe.TASK}. Name another --output.",
    )
    way_out = f"Name another --output; --start={output} begins it from these weights."
    require(
        run.fingerprint == manifest.fingerprint(of_scenes=isinstance(run, DetectorRun)),
        f"{output}: was trained on other records than {records}. {way_out}",
    )
    if 0 < chosen.get("steps", 0) < (planned := run.recipe.training.steps):
        require(
            shorten,
            f"{output}: holds a run with --steps={planned}. Pass --shorten to end it sooner. {way_out}",
        )
        run = run.but(steps=chosen["steps"])
    stored = run.recipe.flat()
    for name, value in chosen.items():
        require(
            stored[name] == value or (name, value) in (("start", "auto"), ("steps", 0), ("detector_size", 0)),
            f"{output}: holds a run with --{name}={stored[name]}, not {value}. {way_out}",
        )
    return run


def _network(job: Task, devices: Devices, precision: str) -> keras.Model:
    keras.utils.set_random_seed(job.run.recipe.training.seed)
    keras.config.set_dtype_policy(dtype_policy(precision))
    try:
        with devices.strategy.scope():
            network = job.compiled(synchronized=devices.replicas > 1)
    finally:
        keras.config.set_dtype_policy("float32")
    devices.prepare(network)
    return network


def _batches(
    records: Path, manifest: Manifest, job: Task, network: keras.Model, devices: Devices, step: int
) -> Any:
    """Every worker reads the same people, and draws the pairs of its own share of them."""
    settings = job.run.recipe.training

    def share(context: tf.distribute.InputContext) -> tf.data.Dataset:
        size, index = settings.batch_size // context.num_input_pipelines, context.input_pipeline_id
        part = slice(index * size, (index + 1) * size)
        return (
            training_batches(records, manifest, job.run.drawer(), settings.batch_size, step, part)
            .map(lambda batch: job.inputs_and_targets(batch, network))
            .rebatch(context.get_per_replica_batch_size(settings.batch_size), drop_remainder=True)
        )

    return devices.strategy.distribute_datasets_from_function(share)


@contextlib.contextmanager
def _claimed(output: Path, run: Run | DetectorRun) -> Iterator[None]:
    """Makes the folder this run's, and keeps a second command out of it."""
    if not (output / RUN.file).exists():
        check_free(output, (), overwrite=False)
        run.write(output)
    try:
        lock = filelock.FileLock(output / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{output}: another `dscnn train` is writing to it.") from None
    with lock:
        if not (output / CHECKPOINT).exists():  # An earlier try that saved nothing has nothing to lose.
            run.write(output)
        for left_over in output.glob(".partial-*"):
            left_over.unlink()
        yield
