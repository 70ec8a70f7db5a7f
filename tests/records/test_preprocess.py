import dataclasses
import json
import shutil
import time

import numpy as np
import pytest

from dscnn_tf import geometry
from dscnn_tf.cli.main import run
from dscnn_tf.errors import InputError
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.pairs import PairDrawer
from dscnn_tf.records.reader import read_examples, training_batches
from dscnn_tf.records.settings import PairSettings
from tests.full_disk import room
from tests.synthetic import COLOURS, dscnn, finish, refusal, start, write_labels


def people(folder, split):
    return list(read_examples(folder, open_records(folder), split))


def test_each_person_is_written_once_with_joints_on_their_pixels(records):
    train, validation = people(records, "train"), people(records, "validation")
    assert validation
    assert sorted(example.name for example in train + validation) == sorted(f"{n}.png" for n in range(80))
    for example in train:
        x, y = example.joints.astype(int).T
        np.testing.assert_allclose(example.image()[y, x], COLOURS, atol=50)
        area = geometry.sizes(example.parts).prod(axis=-1) / example.reference**2
        assert ((area >= 0.1) & (area <= 1.0)).all()
    assert any(len(example.parts) for example in train)


def test_the_stream_from_a_step_is_the_rest_of_the_whole_stream(records):
    manifest = open_records(records)
    drawer = PairDrawer(manifest.subject, PairSettings(windows=4), (32, 32))
    whole = list(training_batches(records, manifest, drawer, 16).take(12).as_numpy_iterator())
    rest = training_batches(records, manifest, drawer, 16, start=11)
    next(iter(rest))  # As `fit` does, to build the network.
    resumed = next(rest.as_numpy_iterator())
    np.testing.assert_array_equal(whole[11]["crop"], resumed["crop"])
    assert not np.array_equal(whole[10]["crop"], resumed["crop"])


def test_limit_counts_training_people(creatures, tmp_path):
    dscnn("preprocess", f"--data={creatures}", f"--output={tmp_path}", "--limit=3")
    assert len(people(tmp_path, "train")) == 3


def test_earlier_records_are_replaced_only_on_request(creatures, records, capsys):
    assert "--overwrite" in refusal(capsys, "preprocess", f"--data={creatures}", f"--output={records}")


def test_an_unreadable_photo_costs_only_its_person(tmp_path, capsys):
    (write_labels(tmp_path / "in", 4) / "2.png").write_bytes(b"not a photo")
    assert run(["preprocess", f"--data={tmp_path / 'in'}", f"--output={tmp_path / 'out'}"]) == 1
    assert "2.png" in capsys.readouterr().err
    assert sum(shard.people for shard in open_records(tmp_path / "out").shards) == 3


def test_a_misspelt_flag_is_not_passed_to_beam(creatures, tmp_path, capsys):
    assert "--limt" in refusal(
        capsys, "preprocess", f"--data={creatures}", f"--output={tmp_path}", "--limt=3"
    )


@pytest.mark.parametrize("damage", ["truncated", "newer", "missing"])
def test_damaged_records_are_named(records, tmp_path, capsys, damage):
    copy = shutil.copytree(records, tmp_path / "copy")
    file = copy / "manifest.json" if damage == "newer" else next(copy.glob("train-*"))
    if damage == "truncated":
        file.write_bytes(file.read_bytes()[:-9])
    elif damage == "newer":
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    else:
        file.unlink()
    assert str(file) in refusal(capsys, "train", f"--records={copy}", f"--output={tmp_path / 'run'}")
    assert not (tmp_path / "run").exists()


def test_a_killed_command_leaves_no_records(tmp_path):
    process = start(
        "preprocess", f"--data={write_labels(tmp_path / 'in', 600)}", f"--output={tmp_path / 'out'}"
    )
    while process.poll() is None and not list(tmp_path.glob(".partial*/new/train-*")):
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert list(tmp_path.glob(".partial*/new/train-*"))
    assert not (tmp_path / "out").exists()


def test_two_dask_workers_write_the_same_records(tmp_path):
    from distributed import LocalCluster

    data = f"--data={write_labels(tmp_path / 'in', 200)}"
    dscnn("preprocess", data, f"--output={tmp_path / 'local'}")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = f"--dask_client_address={cluster.scheduler_address}"
        finish(start("preprocess", data, f"--output={tmp_path / 'dask'}", "--runner=DaskRunner", address))
        worked = cluster.get_client().run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(worked.values())
    assert open_records(tmp_path / "dask") == open_records(tmp_path / "local")


def test_lsps_test_photos_stay_out_of_training(data, tmp_path):
    dscnn("preprocess", f"--data={data / 'lsp'}", f"--output={tmp_path}", "--limit=20")
    numbers = {
        split: [int(e.name[2:6]) for e in people(tmp_path, split)]
        for split in ("train", "validation", "test")
    }
    assert max(numbers["train"] + numbers["validation"]) <= 1000 < min(numbers["test"])
    assert not set(numbers["train"]) & set(numbers["validation"])


def test_a_full_disk_gets_one_line(creatures, tmp_path, capsys):
    workers = ["--direct_running_mode=multi_threading", "--direct_num_workers=2"]
    with room(30_000):
        status = run(["preprocess", f"--data={creatures}", f"--output={tmp_path}/out", *workers])
    (line,) = capsys.readouterr().err.splitlines()
    assert (status, line.startswith(f"dscnn: {tmp_path}/out/train-")) == (1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("window_sizes", [(), (0.3,)])
def test_a_share_of_each_batch_shows_nobody_and_says_so(herd_records, window_sizes):
    manifest = open_records(herd_records)
    subject = dataclasses.replace(manifest.subject, framing="person")
    settings = PairSettings(windows=4, empty=0.2, colour=0, occluders=1, cut_off=0)
    drawer = PairDrawer(subject, settings, (32, 32), window_sizes)
    batches = list(training_batches(herd_records, manifest, drawer, 8).take(6).as_numpy_iterator())
    for batch in batches:
        assert geometry.labelled(batch["joints"]).any(axis=-1).tolist() == [True] * 6 + [False] * 2
        assert not batch["unknown"][6:].any()
        assert not window_sizes or (batch["classes"][6:, :, 0] == 1).all()
    resumed = next(training_batches(herd_records, manifest, drawer, 8, start=5).as_numpy_iterator())
    np.testing.assert_array_equal(resumed["crop"], batches[5]["crop"])


def test_empty_crops_need_photos_of_nobody(records):
    manifest = open_records(records)
    with pytest.raises(InputError, match="no training photo that shows nobody"):
        training_batches(
            records, manifest, PairDrawer(manifest.subject, PairSettings(empty=0.1), (32, 32)), 8
        )
