import pytest

from dscnn_tf.artifacts import Format, new_folder, replacing
from dscnn_tf.errors import InputError

FORMAT = Format("a thing", "thing.json", 2, "dscnn make")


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
