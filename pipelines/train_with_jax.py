r"""`dscnn train` on Keras's JAX backend, for a GPU machine that has no TensorFlow.

The network, pairs, losses, optimiser and run folder are the package's own, so `dscnn export` takes the run.
Records need TensorFlow, so pack them first where it is installed:

    python pipelines/train_with_jax.py --records=records/lsp --pack=lsp.pack
    python pipelines/train_with_jax.py --pack=lsp.pack --output=runs/default \
        --flagfile=pipelines/recipes/default.flags

A pack is a pickle: open only your own.
"""

import collections
import dataclasses
import gzip
import itertools
import json
import mmap
import multiprocessing
import os
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from absl import app, flags

from dscnn_tf.artifacts import check_free
from dscnn_tf.cli.options import define_settings, given
from dscnn_tf.geometry import Image
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.pairs import Batch, PairDrawer
from dscnn_tf.training.recipe import SETTINGS

FLAGS = flags.FLAGS
flags.DEFINE_string("records", None, "Write these records to --pack, and stop.")
flags.DEFINE_string("pack", None, "The packed records.", required=True)
flags.DEFINE_string("output", None, "The run's folder.")
flags.DEFINE_integer("readers", os.cpu_count(), "Processes that draw pairs.")
flags.DEFINE_integer("reports", 10, "How often to validate and save.")
define_settings(FLAGS, *SETTINGS)
_forked: dict[str, Any] = {}  # What the readers inherit.


@dataclasses.dataclass(frozen=True)
class Decoded(Example):
    pixels: Image

    def image(self) -> Image:
        return self.pixels


def pack(records: Path, file: Path) -> None:
    from dscnn_tf.records.reader import read_examples

    manifest = open_records(records)
    splits = [list(read_examples(records, manifest, split)) for split in ("train", "validation")]
    file.write_bytes(gzip.compress(pickle.dumps((manifest, *splits)), 3))


def draw(step: int, people: list[int]) -> None:
    for key, array in _forked["drawer"].batch([_forked["people"][index] for index in people], step).items():
        _forked["slots"][step % len(_forked["slots"])][key][...] = array


def batches(people: list[Example], drawer: PairDrawer, size: int) -> Iterator[Batch]:
    """Starts the readers at once. They fill a ring of shared memory, as a pipe is too slow for a GPU."""
    ahead, like = 2 * FLAGS.readers, drawer.batch(people[:1] * size, 0)
    slots = [
        {
            key: np.ndarray(array.shape, array.dtype, mmap.mmap(-1, array.nbytes))
            for key, array in like.items()
        }
        for _ in range(ahead + 2)
    ]
    _forked.update(drawer=drawer, people=people, slots=slots)
    pool = multiprocessing.get_context("fork").Pool(FLAGS.readers)
    visits = np.repeat(np.arange(len(people)), [drawer.settings.visits(person.source) for person in people])
    rng = np.random.default_rng(drawer.seed)
    order = itertools.chain.from_iterable(rng.permutation(visits).tolist() for _ in itertools.count())

    def ask(step: int) -> Any:
        return pool.apply_async(draw, (step, list(itertools.islice(order, size))))

    def stream() -> Iterator[Batch]:
        pending = collections.deque(map(ask, range(ahead)))
        for step in itertools.count():
            pending.append(ask(step + ahead))
            pending.popleft().get()
            yield {key: array.copy() for key, array in slots[step % len(slots)].items()}

    return stream()


def train(file: Path, output: Path) -> None:
    os.environ["KERAS_BACKEND"] = "jax"
    cv2.setNumThreads(1)
    manifest, people, held_out = pickle.loads(gzip.decompress(file.read_bytes()))
    from dscnn_tf.training.runs import Checkpoint, Run
    from dscnn_tf.training.start import load_start, plan_recipe

    check_free(output, (), overwrite=False)
    run = Run(plan_recipe(given(FLAGS, *SETTINGS), manifest), manifest.subject, "", manifest.fingerprint())
    run.write(output)
    with ThreadPoolExecutor(FLAGS.readers) as threads:
        decoded: list[Example] = list(
            threads.map(lambda person: Decoded(**vars(person), pixels=person.image()), people)
        )
    stream = batches(decoded, run.drawer(), run.recipe.training.batch_size)  # Before JAX starts its threads.

    import jax
    import keras

    from dscnn_tf.training.objective import compile_network, inputs_and_targets
    from dscnn_tf.training.validation import Findings, People

    settings = run.recipe.training
    keras.utils.set_random_seed(settings.seed)
    keras.config.set_dtype_policy("mixed_bfloat16")
    with jax.default_device(jax.devices("cpu")[0]):  # Small initialisers compile slowly for a GPU.
        network = run.network()
        load_start(network, run)
        compile_network(network, settings)
    validation = People.of(held_out, run.recipe.network.crop_size)
    interval, began = settings.steps // FLAGS.reports, time.monotonic()

    def report(epoch: int, logs: dict[str, float]) -> None:
        step = (epoch + 1) * interval
        Checkpoint.of(network, step).write(output)
        found = Findings.of(network.predict_on_batch, validation, run.grid(), run.recipe.fusion, 50, 4096)
        with jax.default_device(jax.devices("cpu")[0]):
            line = json.dumps({"step": step, "seconds": time.monotonic() - began, "pck": found.pck(), **logs})
        with (output / "log.jsonl").open("a") as log:
            print(line, file=log)

    network.fit(
        (inputs_and_targets(batch, network, settings) for batch in stream),
        epochs=FLAGS.reports,
        steps_per_epoch=interval,
        shuffle=False,
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=report)],
    )


def main(_: list[str]) -> None:
    if FLAGS.records:
        pack(Path(FLAGS.records), Path(FLAGS.pack))
    else:
        train(Path(FLAGS.pack), Path(FLAGS.output))


if __name__ == "__main__":
    app.run(main)
