"""A `dscnn predict` that is stopped, killed or out of room loses nothing."""

import base64
import json
import os
import pickle
import shutil
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.prediction.detection.detector import NoDetector
from dscnn_tf.prediction.files import batch
from dscnn_tf.prediction.files.growing import GrowingFile
from tests.full_disk import room
from tests.prediction.commands import Stopping, frame_count, load, photos, rows, walk
from tests.prediction.fakes import BLUE, RED, Model, film, scene

OUTPUTS = [
    ["--output=out/a.jsonl"],
    ["--output=out/a.csv"],
    ["--output=out/a.json"],
    ["--output=out/a.json", "--overlay=out", "--overwrite"],
    ["--overlay=out"],
]


@pytest.fixture(autouse=True)
def inputs(run, monkeypatch):
    """Photos, a bad file, and a video in which a second person comes and the first goes."""
    monkeypatch.setattr(batch, "_SAVE_EVERY", 0)
    photos("in/a.png", "in/c.png", "in/z.png")
    Path("in/b.png").write_text("junk")
    first = [{RED: [20 + 3 * x, 10, 60 + 3 * x, 110]} if x < 9 else {} for x in range(14)]
    second = [{BLUE: [150 - x, 10, 190 - x, 110]} if x > 1 else {} for x in range(14)]
    film(Path("in/m.mp4"), [scene(one | other) for one, other in zip(first, second, strict=True)])


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != ".dscnn-files"}


@pytest.mark.parametrize("flags", OUTPUTS)
@pytest.mark.parametrize("last", [1, 12])
def test_the_same_command_finishes_a_stopped_run(run, flags, last):
    command, whole, rest = ["in", "--smooth", *flags], Model(), Model()
    _, printed, _ = run(*command, model=whole)
    expected = contents()
    shutil.rmtree("out")
    assert run(*command, model=Stopping(last))[0] == 130
    assert len(list(Path("out").glob("*.unfinished"))) == 1
    status, lines, errors = run(*command, model=rest)
    assert (status, lines, contents()) == (1, printed, expected)
    assert errors.count("in/b.png") == 1
    assert len(rest.patches) - (len(whole.patches) - last) in (0, 1)  # Only half a frame is done again.


def test_a_table_appears_only_when_it_is_whole(run):
    command = ["in/m.mp4", "--output=out/a.csv", "--deeplabcut"]
    run(*command)
    expected = contents()
    shutil.rmtree("out")
    run(*command, model=Stopping(9))
    assert list(contents()) == ["a.csv.unfinished"]
    assert (run(*command)[0], contents()) == (0, expected)


@pytest.mark.parametrize(
    ("name", "file", "flags"), [("predict", "a.csv", ["--deeplabcut"]), ("label", "a.json", [])]
)
def test_a_file_that_was_saved_meanwhile_under_the_outputs_name_is_kept(run, name, file, flags):
    command = ["in/a.png", "in/c.png", f"--output={file}", *flags]
    assert run(*command, name=name, model=Stopping(1))[0] == 130
    Path(file).write_text("mine")
    assert (run(*command, name=name)[0], Path(file).read_text()) == (2, "mine")


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_a_kill_may_tear_either_file_anywhere(run, name):
    command = ["in", f"--output=out/{name}"]
    run(*command)
    expected = contents()
    run(*command, "--overwrite", model=Stopping(10))
    stopped = contents()
    for torn, share in [(file, share) for file in stopped for share in (0.3, 0.71, 0.999)]:
        for file, content in stopped.items():
            Path("out", file).write_bytes(content[: int(len(content) * share)] if file == torn else content)
        Path(f"out/.partial-1-{name}").touch()
        run(*command)
        assert contents() == expected


@pytest.mark.parametrize("failure", [KeyboardInterrupt, NoDetector])
def test_a_stopped_overlay_has_another_name(run, failure):
    walk("a.mp4")
    run("a.mp4", "--overlay=out", model=Stopping(7, failure))
    assert sorted(contents()) == ["a.unfinished.mp4", "overlays.unfinished"]
    assert frame_count("out/a.unfinished.mp4") == 7
    Path("out/.partial-1-a.mp4").touch()  # As a kill leaves it.
    assert run("a.mp4", "--overlay=out")[0] == 0
    assert (list(contents()), frame_count("out/a.mp4")) == (["a.mp4"], 30)


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        (lambda: None, ["--smooth"], "another --smooth"),
        (lambda: Path("model/weights").write_text("new"), [], "another --model"),
        (lambda: photos("in/a.png", people={}), [], "from in/a.png on"),
        (lambda: photos("in/0.png"), [], "from in/a.png on"),
        (lambda: Path("in/c.png").unlink(), [], "from in/c.png on"),
        (lambda: walk("in/m.mp4"), [], "from in/m.mp4 on"),
        (lambda: Path("out/a.csv").write_text("mine"), [], "a.csv: has changed"),
    ],
)
def test_other_work_is_never_mixed_in(run, change, flags, cause):
    Path("model").mkdir()
    Path("model/weights").touch()
    command = ["in", "--model=model", "--output=out/a.csv"]
    run(*command, model=Stopping(6))
    change()
    before = contents()
    status, _, errors = run(*command, *flags)
    assert (status, contents(), errors.count("\n")) == (2, before, 1)
    assert cause in errors
    run(*command, *flags, "--overwrite")
    run("in", *flags, "--output=fresh/a.csv")
    assert contents() == contents("fresh")


def test_inputs_that_were_not_reached_may_change(run):
    run("in", "--output=out/a.csv", model=Stopping(1))
    Path("in/m.mp4").unlink()
    photos("in/y.png")
    run("in", "--output=out/a.csv")
    assert [row["source"] for row in rows("out/a.csv")] == [f"in/{name}.png" for name in "acyz"]


def test_a_users_file_is_not_taken_for_the_mark(run):
    Path("a.csv.unfinished").write_text("mine")
    assert run("in", "--output=a.csv", "--overwrite")[0] == 2
    assert Path("a.csv.unfinished").read_text() == "mine"


def test_two_runs_do_not_share_an_output(run):
    command, answers = ["in/a.png", "in/c.png", "--output=a.csv", "--overwrite"], []

    class Rival(Model):
        def poses(self, image, boxes):
            if self.patches:
                answers.append(run(*command))
            return super().poses(image, boxes)

    assert run(*command, model=Rival())[0] == 0
    assert "another run is writing" in answers[0][2]
    assert len(rows("a.csv")) == 2


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("state", [pickle.dumps(Trap()), b'{"Pictures": [["folder", "sprung"]]}'])
def test_a_saved_tracker_holds_only_a_trackers_data(run, state):
    command, mark = ["in/m.mp4", "--output=a.csv"], Path("a.csv.unfinished")
    run(*command, model=Stopping(6))
    with mark.open("a") as file:
        print(json.dumps(["state", [3, base64.b64encode(zlib.compress(state)).decode()]]), file=file)
    status, _, errors = run(*command)
    assert (status, errors.count("\n"), Path("sprung").exists()) == (2, 1, False)
    assert "a.csv.unfinished: damaged" in errors


@pytest.mark.parametrize("flags", OUTPUTS)
def test_a_full_disk_gets_one_line_and_the_run_resumes(run, flags):
    command = ["in/a.png", "in/c.png", "in/m.mp4", *flags]
    _, printed, _ = run(*command)
    expected = contents()
    shutil.rmtree("out")
    with room(6000):
        status, _, errors = run(*command)
    assert (status, errors.count("\n")) == (1, 1)
    assert errors.startswith("dscnn: out/")
    assert errors.endswith(": File too large.\n")
    assert "m.mp4" not in contents()
    if "a.json" in expected:
        assert 2 <= len(kept := load("out/a.json")) < len(whole := json.loads(expected["a.json"]))
        assert kept == whole[: len(kept)]
    assert (run(*command)[:2], contents()) == ((0, printed), expected)


@given(st.lists(st.integers(0, 10**30), min_size=1, max_size=8), st.integers(1, 120))
def test_a_growing_file_is_valid_wherever_the_disk_fills(numbers, size):
    (path := Path("list.json")).unlink(missing_ok=True)
    file, added = GrowingFile(path, b"]", False), []
    try:
        with room(size):
            for number in numbers:
                file.add(f"{',' if added else '['}{number}".encode())
                added.append(number)
    except OSError as error:
        assert error.filename == "list.json"
    file.close()
    assert (load(path) if path.exists() else []) == added
