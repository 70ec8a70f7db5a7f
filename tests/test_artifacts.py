import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from dscnn_tf.artifacts import Format, check_free, new_folder, replacing
from dscnn_tf.errors import InputError, writing
from tests.full_disk import room

FORMAT = Format("a thing", "thing.json", 2, "dscnn make")
SAMPLES = Path(__file__).parent.parent / "records/samples/v1"


def make(folder, text, overwrite=False):
    with new_folder(folder, ["marker"], overwrite) as work:
        (work / "marker").write_text(text)


def test_a_description_is_read_back(tmp_path):
    FORMAT.write(tmp_path, {"name": "Maus ü"})
    assert FORMAT.read(tmp_path, dict) == {"name": "Maus ü"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "has no thing.json"),
        ('{"format_version": 3}', "thing.json: format version 3 is newer"),
        ('{"format_version": 2}', "thing.json: damaged"),
        ('{"format_v', "thing.json: damaged"),
    ],
)
def test_a_bad_description_names_its_file(tmp_path, text, message):
    if text:
        (tmp_path / "thing.json").write_text(text)
    with pytest.raises(InputError, match=message):
        FORMAT.read(tmp_path, lambda content: content["name"])


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as partial:
        partial.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]


def test_earlier_output_is_replaced_only_on_request(tmp_path):
    make(tmp_path / "out", "first")
    with pytest.raises(InputError, match="--overwrite"):
        make(tmp_path / "out", "second")
    assert (tmp_path / "out/marker").read_text() == "first"
    make(tmp_path / "out", "third", overwrite=True)
    assert (tmp_path / "out/marker").read_text() == "third"


def test_other_files_are_never_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        make(tmp_path, "new", overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        make(tmp_path / "notes.txt", "new", overwrite=True)


def test_a_failed_folder_leaves_the_earlier_one_and_nothing_else(tmp_path):
    make(tmp_path / "out", "first")
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out", ["marker"], True) as work:
        (work / "marker").write_text("half")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert (tmp_path / "out/marker").read_text() == "first"


def test_output_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="earlier output"), new_folder(tmp_path / "out", ["marker"]):
        make(tmp_path / "out", "other run")
    assert (tmp_path / "out/marker").read_text() == "other run"


@pytest.mark.parametrize("name", ["run/checkpoint", ".git/config", "photo.jpg"])
def test_a_file_beside_earlier_output_is_never_lost(tmp_path, name):
    make(tmp_path / "out", "first")
    (tmp_path / "out" / name).parent.mkdir(exist_ok=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        make(tmp_path / "out", "second", overwrite=True)
    assert (tmp_path / "out" / name).read_text() == "mine"


@pytest.mark.parametrize("earlier", [False, True])
def test_a_users_file_under_one_of_our_names_is_never_lost(tmp_path, earlier):
    if earlier:
        make(tmp_path, "ours")
    (tmp_path / "marker").write_text("mine")
    with pytest.raises(InputError, match="holds marker"):
        make(tmp_path, "new", overwrite=True)
    assert (tmp_path / "marker").read_text() == "mine"


def test_a_copy_of_our_output_is_still_ours_but_another_commands_is_not(tmp_path):
    make(tmp_path / "out", "first")
    shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copyfile)
    make(tmp_path / "copy", "second", overwrite=True)
    assert (tmp_path / "copy/marker").read_text() == "second"
    with pytest.raises(InputError, match="holds marker"):
        check_free(tmp_path / "out", ["other"], True)


@pytest.mark.parametrize(
    ("sample", "foreign"),
    [
        ("records", "test-00000-of-00001.tfrecord"),
        ("savedmodel", "model.tflite"),
        ("litert", "saved_model.pb"),
    ],
)
def test_a_folder_of_the_first_release_is_known_by_its_description(tmp_path, sample, foreign):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / sample)
    check_free(folder, ["*"], True)
    (folder / foreign).write_text("mine")
    with pytest.raises(InputError, match=foreign):
        check_free(folder, ["*"], True)


def test_a_users_own_savedmodel_or_metrics_are_not_taken_for_the_first_releases(tmp_path):
    model = shutil.copytree(SAMPLES / "savedmodel", tmp_path / "model", ignore=lambda *_: ["assets"])
    with pytest.raises(InputError, match="did not write"):
        check_free(model, ["*"], True)
    (scores := tmp_path / "scores").mkdir()
    (scores / "metrics.json").write_text('{"accuracy": 1}')
    with pytest.raises(InputError, match=r"metrics\.json"):
        check_free(scores, ["*"], True)
    ours = {"curve_thresholds": [], "compared": [], "protocol": "The poses are from a.csv."}
    (scores / "metrics.json").write_text(json.dumps(ours))
    check_free(scores, ["*"], True)
    (scores / "predictions.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"predictions\.jsonl"):
        check_free(scores, ["*"], True)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(bytes(9000)),
        lambda path: safetensors.numpy.save_file({"a": np.zeros(9000)}, path),
    ],
)
def test_a_full_disk_names_the_file_and_keeps_the_earlier_output(tmp_path, write):
    make(tmp_path / "out", "first")
    with (
        pytest.raises(OSError, match="too large") as caught,
        room(1000),
        new_folder(tmp_path / "out", ["marker"], True) as work,
        replacing(work / "marker") as partial,
    ):
        write(partial)
    assert caught.value.filename == str(tmp_path / "out/marker")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert (tmp_path / "out/marker").read_text() == "first"


def test_only_a_lack_of_room_is_blamed_on_the_output():
    with pytest.raises(OSError, match="out") as caught, writing("out"):
        raise RuntimeError("Traceback: ...\nOSError: No space left on device [while running 'Write']")
    assert caught.value.errno == errno.ENOSPC
    with pytest.raises(RuntimeError), writing("out"):
        raise RuntimeError("a bug")


def test_a_file_that_a_library_only_quotes_is_named(tmp_path):
    with pytest.raises(OSError, match="No space") as caught, new_folder(tmp_path / "out", ["*"]) as work:
        raise RuntimeError(f"{work}/.partial-7-a.tfrecord; No space left on device [while running 'Write']")
    assert caught.value.filename == str(tmp_path / "out/a.tfrecord")
