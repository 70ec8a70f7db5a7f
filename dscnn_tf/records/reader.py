"""Records as a tf.data stream of patch pairs, or of mosaics."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Manifest
from dscnn_tf.records.mosaics import MosaicDrawer
from dscnn_tf.records.negatives import negatives
from dscnn_tf.records.pairs import PairDrawer
from dscnn_tf.records.scenes import Scene
from dscnn_tf.records.schema import parse, parse_scene

_SHUFFLED = 2048  # Records held for shuffling, beyond the shuffling of shards.


def read_examples(folder: Path, manifest: Manifest, split: str) -> Iterator[Example]:
    return map(parse, _records(manifest.files(folder, split)))


def read_scenes(folder: Path, manifest: Manifest, split: str) -> Iterator[Scene]:
    return map(parse_scene, _records(manifest.scene_files(folder, split)))


def _records(files: list[str]) -> Iterator[bytes]:
    if files:
        yield from tf.data.TFRecordDataset(files).as_numpy_iterator()


def training_batches(
    folder: Path,
    manifest: Manifest,
    drawer: PairDrawer | MosaicDrawer,
    batch_size: int,
    start: int = 0,
    part: slice = slice(None),
) -> tf.data.Dataset:
    """Endless batches of a drawer, from step `start` on. The stream depends only on the drawer's seed."""
    read: Callable[[bytes], Any]
    batch: Callable[[list[Any], int, slice], dict[str, Array]] = drawer.batch
    if isinstance(drawer, MosaicDrawer):
        files, count, read = manifest.scene_files(folder, "train"), manifest.scene_count("train"), parse_scene
    else:
        files, count, read = manifest.files(folder, "train"), manifest.count("train"), parse
    visits = [drawer.settings.visits(source) for source in range(len(manifest.sources))]
    require(
        len(drawer.settings.repeat) <= len(visits)
        and any(visits[read(record).source] for record in _records(files)),
        f"--repeat: {folder} holds {', '.join(manifest.sources)}. Give a count each, and visit someone.",
    )

    def repeated(record: tf.Tensor) -> tf.data.Dataset:
        source = tf.io.parse_single_example(record, {"source": tf.io.FixedLenFeature([], tf.int64)})["source"]
        return tf.data.Dataset.from_tensors(record).repeat(tf.constant(visits, tf.int64)[source])

    per_step = batch_size * drawer.RECORDS_EACH
    empties = math.ceil(drawer.settings.empty * batch_size) if isinstance(drawer, PairDrawer) else 0
    require(empties < batch_size, f"--empty: leaves no person in a batch of {batch_size}.")
    scenes = (scene for scene in read_scenes(folder, manifest, "train") if visits[scene.source])
    nobody = negatives(scenes, drawer.subject) if empties else []
    require(nobody or not empties, f"--empty: {folder} holds no training photo that shows nobody.")

    def draw(step: int, records: Array) -> list[Array]:
        chosen = np.random.default_rng([drawer.seed, step]).choice(len(nobody), empties)
        return list(batch([*map(read, records), *(nobody[n] for n in chosen)], int(step), part).values())

    like = batch([read(next(_records(files)))] * per_step, 0, part)
    shapes = {
        key: (len(array), None, None, 3) if key == "image" else array.shape for key, array in like.items()
    }

    def drawn(step: tf.Tensor, records: tf.Tensor) -> dict[str, tf.Tensor]:
        arrays = tf.numpy_function(draw, [step, records], [np.dtype(array.dtype) for array in like.values()])
        return {key: tf.ensure_shape(array, shapes[key]) for key, array in zip(like, arrays, strict=True)}

    # tf.data's own reshuffling depends on what earlier iterators have read, so passes are seeded by number.
    def one_pass(index: tf.Tensor) -> tf.data.Dataset:
        seed = tf.stack([tf.constant(drawer.seed, tf.int64), index])
        return tf.data.Dataset.from_tensor_slices(tf.random.experimental.stateless_shuffle(files, seed))

    return (
        tf.data.Dataset.counter()
        .flat_map(one_pass)
        .interleave(tf.data.TFRecordDataset, cycle_length=min(4, len(files)))
        .flat_map(repeated)
        .shuffle(min(_SHUFFLED, count), drawer.seed + 1, reshuffle_each_iteration=False)
        .batch(per_step - empties, drop_remainder=True)
        .enumerate()
        .skip(start)
        .map(drawn)
        .prefetch(2)
    )
