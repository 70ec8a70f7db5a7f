import json
import socket
import time

import filelock
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dscnn_tf import provenance
from dscnn_tf.training.runs import CHECKPOINT, Checkpoint, Run
from tests.synthetic import TINY, dscnn, finish, refusal, start, write_labels

STEPS = 24
# Adam turns rounding into whole steps where gradients vanish, and replicas draw their own dropout.
COMPARABLE = (
    *TINY,
    f"--steps={STEPS}",
    "--save_every=4",
    "--validate=0",
    "--optimizer=sgd",
    "--dropout=0",
    "--average=10",
)


@pytest.fixture(scope="module")
def alone(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    dscnn("train", f"--records={records}", f"--output={folder}", *COMPARABLE)
    return Checkpoint.read(folder)


def assert_alike(folder, expected, tolerance):
    found = Checkpoint.read(folder)
    assert found.step == expected.step
    for name, value in expected.weights.items():
        np.testing.assert_allclose(found.weights[name], value, atol=tolerance, rtol=tolerance, err_msg=name)
    assert found.average.keys() == expected.average.keys()
    for name, value in expected.average.items():
        np.testing.assert_allclose(found.average[name], value, atol=tolerance, rtol=tolerance, err_msg=name)


def curve(run, tag):
    events = EventAccumulator(str(run / "logs"), {"tensors": 0}).Reload().Tensors(tag)
    return [np.frombuffer(event.tensor_proto.tensor_content, np.float32)[0] for event in events]


def kill_after_a_checkpoint(process, folder):
    while process.poll() is None and not (folder / CHECKPOINT).exists():
        time.sleep(0.01)
    process.kill()
    errors = process.communicate()[1]
    assert (folder / CHECKPOINT).exists(), errors
    assert Checkpoint.read(folder).step < STEPS


def test_tensorboard_shows_the_network_learning(trained):
    events = EventAccumulator(str(trained / "logs")).Reload()
    assert {"learning_rate", "validation/poses", "validation/heatmaps"} <= set(events.Tags()["tensors"])
    for loss in ("total", "detection", "localisation"):
        assert curve(trained, f"loss/{loss}")[-1] < 0.7 * curve(trained, f"loss/{loss}")[0]
    assert curve(trained, "validation/pck")[-1] > 80


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_killed_run_resumes_to_the_same_weights(records, tmp_path, optimizer):
    def command(name):
        flags = (*TINY, f"--steps={STEPS}", "--save_every=4", "--validate=0", f"--optimizer={optimizer}")
        return "train", f"--records={records}", f"--output={tmp_path / name}", *flags

    dscnn(*command("whole"))
    kill_after_a_checkpoint(start(*command("killed")), tmp_path / "killed")
    errors = finish(start(*command("killed")))
    assert errors.startswith("Resuming")
    assert_alike(tmp_path / "killed", Checkpoint.read(tmp_path / "whole"), 1e-6)


def test_a_run_stops_at_a_step_and_resumes_to_the_same_weights(records, alone, tmp_path, capsys):
    command = "train", f"--records={records}", f"--output={tmp_path}", *COMPARABLE
    for _ in range(2):
        dscnn(*command, "--stop_at=7")
        assert Checkpoint.read(tmp_path).step == 7
        assert f"to step 7 of {STEPS}." in capsys.readouterr().out
    dscnn(*command, "--stop_at=1000")
    assert_alike(tmp_path, alone, 1e-6)


def test_the_result_is_the_average_of_the_weights(alone):
    assert alone.result.keys() == alone.weights.keys()
    assert not np.array_equal(alone.result["detection/bias"], alone.weights["detection/bias"])
    np.testing.assert_allclose(
        alone.result["shared.conv1/kernel"], alone.weights["shared.conv1/kernel"], atol=1e-6
    )


def test_a_shortened_run_ends_at_the_foot_of_its_new_cosine(records, tmp_path, capsys):
    command = "train", f"--records={records}", f"--output={tmp_path}", *TINY, "--validate=0"
    dscnn(*command, "--steps=1000", "--stop_at=5")
    assert "--shorten" in refusal(capsys, *command, "--steps=30")
    assert "--steps=1000" in refusal(capsys, *command, "--steps=2000", "--shorten")
    assert "already at step 5" in refusal(capsys, *command, "--steps=5", "--shorten")
    assert Run.read(tmp_path).recipe.training.steps == 1000
    dscnn(*command, "--steps=30", "--shorten")
    assert Run.read(tmp_path).recipe.training.steps == Checkpoint.read(tmp_path).step == 30
    assert curve(tmp_path, "learning_rate")[-1] < 0.02 * Run.read(tmp_path).recipe.training.learning_rate


def test_two_logical_devices_match_one(records, alone, tmp_path):
    finish(
        start(
            "train",
            f"--records={records}",
            f"--output={tmp_path}",
            *COMPARABLE,
            "--cpu_devices=2",
            "--validate=3",
        )
    )
    assert_alike(tmp_path, alone, 1e-3)


def test_muon_learns_the_papers_softmax_on_two_logical_devices(records, tmp_path):
    flags = ("--steps=100", "--optimizer=muon", "--learning_rate=0.008", "--cpu_devices=2")
    finish(
        start(
            "train",
            f"--records={records}",
            f"--output={tmp_path}",
            *TINY,
            *flags,
            "--windows=48",
            "--stride=4",
        )
    )
    assert Run.read(tmp_path).recipe.network.softmax == "joints"
    assert curve(tmp_path, "loss/dense")[-1] < 0.7 * curve(tmp_path, "loss/dense")[0]
    assert curve(tmp_path, "validation/pck")[-1] > 80


def test_two_workers_match_one_and_resume_after_one_is_killed(records, alone, tmp_path):
    def workers():
        with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
            cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
        configs = (json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}) for n in (0, 1))
        flags = (f"--records={records}", f"--output={tmp_path}", *COMPARABLE, "--validate=3")
        return [start("train", *flags, TF_CONFIG=config) for config in configs]

    chief, other = workers()
    try:
        kill_after_a_checkpoint(other, tmp_path)
        errors = chief.communicate(timeout=200)[1]
    finally:
        chief.kill()
    assert chief.returncode != 0
    assert "Traceback" not in errors
    assert all("Resuming" in finish(worker) for worker in workers())
    assert_alike(tmp_path, alone, 1e-3)


def test_a_finished_run_is_left_alone(records, trained, capsys):
    before = (trained / CHECKPOINT).read_bytes()
    dscnn("train", f"--records={records}", f"--output={trained}")
    assert "already trained" in capsys.readouterr().out
    assert "--steps=200" in refusal(
        capsys, "train", f"--records={records}", f"--output={trained}", "--steps=9"
    )
    assert (trained / CHECKPOINT).read_bytes() == before


def test_a_run_takes_one_command_at_a_time(records, trained, tmp_path, capsys):
    Run.read(trained).write(tmp_path)
    with filelock.FileLock(tmp_path / ".lock"):
        assert "another" in refusal(capsys, "train", f"--records={records}", f"--output={tmp_path}")


def test_a_folder_of_other_files_is_refused(records, tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    assert str(tmp_path) in refusal(capsys, "train", f"--records={records}", f"--output={tmp_path}", *TINY)


def test_fine_tuning_on_a_handful_keeps_the_weights_and_the_matching_heads(
    trained, exported, tmp_path, capsys
):
    labels = write_labels(tmp_path / "labels", 3, ("Snout", "navel", "tail"))
    dscnn("preprocess", f"--data={labels}", f"--output={tmp_path / 'records'}")
    flag = f"--records={tmp_path / 'records'}"
    assert "other records" in refusal(capsys, "train", flag, f"--output={trained}")
    assert "--stages" in refusal(
        capsys, "train", flag, f"--output={tmp_path / 'a'}", f"--start={trained}", "--stages=3"
    )
    for origin in (trained, exported):
        output = tmp_path / origin.name
        dscnn("train", flag, f"--output={output}", f"--start={origin}", "--steps=1", "--learning_rate=0")
        assert "2 of 3 joints" in capsys.readouterr().err
        photos = [provenance.training_photos(folder) for folder in (origin, tmp_path / "records", output)]
        assert len(photos[0]) == 76
        assert photos[2] == photos[0] | photos[1]
        old, new = (Checkpoint.read(folder).weights["detection/kernel"] for folder in (trained, output))
        np.testing.assert_allclose(new[:, [0, 1, 3]], old[:, [0, 1, 3]], atol=1e-3)
