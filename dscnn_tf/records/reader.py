"""Records as a tf.data stream of patch pairs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.records.pairs import PairDrawer
from dscnn_tf.records.schema import parse

_SHUFFLED = 2048  # People held for shuffling, beyond the shuffling of shards.


def read_examples(folder: Path, manifest: Manifest, split: str) -> Iterator[Example]:
    if files := manifest.files(folder, split):
        yield from map(parse, tf.data.TFRecordDataset(files).as_numpy_iterator())


def training_batches(
    folder: Path,
    manifest: Manifest,
    drawer: PairDrawer,
    batch_size: int,
    start: int = 0,
    part: slice = slice(None),
) -> tf.data.Dataset:
    """Endless batches of `PairDrawer`, from step `start` on. The stream depends only on the drawer's seed."""
    files = manifest.files(folder, "train")
    visits = [drawer.settings.visits(source) for source in range(len(manifest.sources))]
    require(
        len(drawer.settings.repeat) <= len(visits)
        and any(visits[example.source] for example in read_examples(folder, manifest, "train")),
        f"--repeat: {folder} holds {', '.join(manifest.sources)}. Give a count each, and visit someone.",
    )

    def repeated(record: tf.Tensor) -> tf.data.Dataset:
        source = tf.io.parse_single_example(record, {"source": tf.io.FixedLenFeature([], tf.int64)})["source"]
        return tf.data.Dataset.from_tensors(record).repeat(tf.constant(visits, tf.int64)[source])

    def draw(step: int, records: Array) -> list[Array]:
        return list(drawer.batch([parse(record) for record in records], int(step), part).values())

    like = drawer.batch([next(read_examples(folder, manifest, "train"))] * batch_size, 0, part)

    def pairs(step: tf.Tensor, records: tf.Tensor) -> dict[str, tf.Tensor]:
        drawn = tf.numpy_function(draw, [step, records], [np.dtype(array.dtype) for array in like.values()])
        return {
            key: tf.ensure_shape(tensor, like[key].shape) for key, tensor in zip(like, drawn, strict=True)
        }

    # tf.data's own reshuffling depends on what earlier iterators have read, so passes are seeded by number.
    def one_pass(index: tf.Tensor) -> tf.data.Dataset:
        seed = tf.stack([tf.constant(drawer.seed, tf.int64), index])
        return tf.data.Dataset.from_tensor_slices(tf.random.experimental.stateless_shuffle(files, seed))

    return (
        tf.data.Dataset.counter()
        .flat_map(one_pass)
        .interleave(tf.data.TFRecordDataset, cycle_length=min(4, len(files)))
        .flat_map(repeated)
        .shuffle(min(_SHUFFLED, manifest.count("train")), drawer.seed + 1, reshuffle_each_iteration=False)
        .batch(batch_size, drop_remainder=True)
        .enumerate()
        .skip(start)
        .map(pairs)
        .prefetch(2)
    )
