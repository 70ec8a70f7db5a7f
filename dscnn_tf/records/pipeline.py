"""The Beam pipeline that writes records.

Its elements are shards, not people: no image crosses between workers, so their memory does not grow with
the data, and runners without `WriteToTFRecord` or metrics, such as Dask's, work alike.
"""

import contextlib
import io
import pickle
import shutil
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import apache_beam as beam

from dscnn_tf import provenance
from dscnn_tf.artifacts import new_folder
from dscnn_tf.errors import InputError
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.labels.load import LabelOptions, require_photos
from dscnn_tf.ownership import checksum
from dscnn_tf.progress import progress
from dscnn_tf.records.manifest import RECORDS, Manifest, SceneShard, Shard
from dscnn_tf.records.planning import count_distinct, describe_subject, plan, plan_scenes
from dscnn_tf.records.runner import new_pipeline
from dscnn_tf.records.shards import Job, Outcome, RecordSettings, SceneJob, write_shard


def preprocess(
    datasets: list[Dataset],
    output: Path,
    settings: RecordSettings,
    options: LabelOptions,
    beam_flags: Sequence[str] = (),
    overwrite: bool = False,
) -> tuple[Manifest, list[str]]:
    """Writes the records, and returns their manifest and a line for each photo that could not be used."""
    jobs, skipped = plan(datasets, settings)
    scene_jobs = plan_scenes(datasets, settings)
    all_jobs: list[Job | SceneJob] = [*jobs, *scene_jobs]
    pipeline = new_pipeline(beam_flags, len(all_jobs))
    require_photos([entry.person for job in jobs for entry in job.entries])
    with new_folder(
        output, (RECORDS.file, provenance.FILE, "*-?????-of-?????.tfrecord"), overwrite
    ) as folder:
        done = _run(pipeline, all_jobs, folder)
        outcomes, scenes = done[: len(jobs)], list(zip(scene_jobs, done[len(jobs) :], strict=True))
        problems = [problem for outcome in outcomes for problem in outcome.problems]
        training = [pair for pair in zip(jobs, outcomes, strict=True) if pair[0].split == "train"]
        shares = [share for _, outcome in training for share in outcome.frame_shares]
        if not shares:
            raise InputError(f"{problems[0]} No training photo could be used.")
        skipped["unusable photo without joints"] += len(
            {line for _, out in scenes for line in out.problems} - {*problems}
        )
        skipped["unusable photo"] += len(problems)
        entries = [entry for job, _ in training for entry in job.entries]
        manifest = Manifest(
            describe_subject(datasets, entries, shares),
            [dataset.path.resolve().name for dataset in datasets],
            [dataset.format for dataset in datasets],
            vars(settings) | vars(options),
            [
                Shard(job.file, job.split, outcome.written, checksum(folder / job.file))
                for job, outcome in zip(jobs, outcomes, strict=True)
            ],
            dict(+skipped),
            [
                SceneShard(job.file, job.split, out.written, checksum(folder / job.file))
                for job, out in scenes
            ],
            count_distinct(entries, {seed: look for _, out in training for seed, look in out.looks.items()}),
        )
        trained = [
            outcome.photos for job, outcome in zip(all_jobs, done, strict=True) if job.split == "train"
        ]
        provenance.write_training_photos(folder, set().union(*trained))
        manifest.write(folder)
    return manifest, problems


def _run(pipeline: beam.Pipeline, jobs: list[Job | SceneJob], folder: Path) -> list[Outcome]:
    work = folder / "jobs"
    work.mkdir()
    files = [work / f"{index}.job" for index in range(len(jobs))]
    for file, job in zip(files, jobs, strict=True):
        file.write_bytes(pickle.dumps(job))
    # Beam's workers print the traceback of each failure, which the pipeline then raises too.
    with _progress(work, len(jobs)), contextlib.redirect_stderr(io.StringIO()), pipeline:
        _ = pipeline | "Shards" >> beam.Create(list(map(str, files))) | "Write" >> beam.Map(write_shard)
    outcomes = [pickle.loads(file.with_suffix(".done").read_bytes()) for file in files]
    shutil.rmtree(work)
    return outcomes


@contextlib.contextmanager
def _progress(work: Path, total: int) -> Iterator[None]:
    finished, bar = threading.Event(), progress(total=total, desc="preprocess", unit="shard")

    def watch() -> None:
        with bar:
            while not finished.wait(1):
                bar.update(len(list(work.glob("[0-9]*.done"))) - bar.n)
            bar.update(len(list(work.glob("[0-9]*.done"))) - bar.n)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
