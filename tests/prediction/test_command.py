"""`dscnn predict`, from its arguments to its files."""

import json
import os
import threading
from fractions import Fraction
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from dscnn_tf import Predictor
from dscnn_tf.media.images import decode_reduced, read_image
from dscnn_tf.media.video import VideoWriter
from dscnn_tf.prediction.detection.detector import LazyDetr
from tests.media.clips import record
from tests.prediction.commands import BOX, Body, frame_count, photos, rows, walk
from tests.prediction.fakes import BLUE, RED, Detector, Model, scene

PERSON = {
    "box": BOX,
    "score": 0.796,
    "joints": {
        "head": [40, 15, 0.8],
        "left_hand": [56, 60, 0.8],
        "right_hand": [24, 60, 0.8],
        "foot": [40, 105, 0.8],
    },
}


def test_a_line_for_each_photo(run):
    photos("a.png")
    photos("empty.png", people={})
    lines = [{"source": "a.png", "people": [PERSON]}, {"source": "empty.png", "people": []}]
    assert run("a.png", "empty.png") == (0, lines, "")


def test_a_folder_is_searched_once_without_hidden_files_or_overlays(run):
    photos("in/b.PNG", "in/été/写真.webp", "in/.cache/c.png", "in/._b.png", "in/out/old.png")
    Path("in/notes.txt").touch()
    Path("in/été/loop").symlink_to("..")
    status, lines, errors = run("in", "in/b.PNG", "--overlay=in/out")
    assert errors == "dscnn: in: passed over 1 file, in/notes.txt: not named as a photo or a video.\n"
    assert (status, [line["source"] for line in lines]) == (0, ["in/b.PNG", "in/été/写真.webp"])
    assert read_image(Path("in/out/été/写真.jpg")).shape == (120, 200, 3)


def test_a_bad_file_costs_only_its_own_result(run):
    photos("in/a.png", "in/z.png")
    Path("in/b.jpg").write_text("junk")
    Path("in/c.mp4").touch()
    Path("in/d.jpg").symlink_to("nowhere")
    os.mkfifo("in/e.jpg")
    status, lines, errors = run("in", "gone.jpg", "--overlay=out")
    assert (status, [line["source"] for line in lines]) == (1, ["in/a.png", "in/z.png"])
    named = sorted(line.split(": ")[1] for line in errors.splitlines())
    assert named == ["gone.jpg", "in/b.jpg", "in/c.mp4", "in/d.jpg", "in/e.jpg"]
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["a.png", "z.png"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a photo"),
        (["gone"], "gone: no such file"),
        (["empty"], "empty: holds no photos"),
        (["a.png", "--output=a.txt"], "must end in .jsonl"),
        (["a.png", "--overlay=.", "--overwrite"], "is an input"),
        (["a.png", "--box=1,2,3"], "--box=1,2,3: must be"),
        (["a.png", "--box=0,0,5,5", "--boxes=b.json"], "not both"),
        (["a.png", "--detect_every=-1"], "at least 0"),
        (["a.png", "--boxes=a.json", "--detections=b.json"], "not both"),
        (["a.png", "--detections=gone.json"], "gone.json: No such file"),
        (["a.png", "--angles"], "has no elbows"),
        (["a.png", "--deeplabcut"], "ends in .csv"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, cause):
    photos("a.png")
    Path("empty").mkdir()
    status, lines, errors = run(*arguments)
    assert (status, lines, errors.count("\n")) == (2, [], 1)
    assert cause in errors


def test_a_missing_detector_stops_the_run_and_names_the_way_out(run):
    photos("a.png", "b.png")
    status, lines, errors = run(".", "--output=out.csv", detector=LazyDetr("./nowhere"))
    assert (status, lines, errors.count("--detector=auto")) == (2, [], 1)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(("flag", "name"), [("--output=a.csv", "a.csv"), ("--overlay=out", "out/a.png")])
def test_earlier_output_is_replaced_only_on_request(run, flag, name):
    photos("a.png", people={})
    run("a.png", flag)
    earlier = Path(name).read_bytes()
    photos("a.png")
    status, _, errors = run("a.png", flag)
    assert (status, Path(name).read_bytes()) == (2, earlier)
    assert "pass --overwrite" in errors
    assert run("a.png", flag, "--overwrite")[0] == 0
    assert Path(name).read_bytes() != earlier


@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
@pytest.mark.parametrize("earlier", [False, True])
def test_an_overlay_never_replaces_a_file_of_the_users(run, name, earlier):
    (photos if name == "a.png" else walk)(name)
    Path("out").mkdir()
    if earlier:
        run(name, "--overlay=out")
    Path("out", name).write_text("mine")
    status, _, errors = run(name, "--overlay=out", "--overwrite")
    assert (status, Path("out", name).read_text()) == (2, "mine")
    assert f"out/{name}: dscnn did not write it" in errors


def test_a_folders_other_files_are_counted_but_not_our_own(run):
    photos("a.png")
    for name in ("b.cr2", "c.txt", ".DS_Store"):
        Path(name).touch()
    for _ in range(2):
        status, _, errors = run(".", "--output=a.csv", "--overwrite")
        assert status == 0
        assert "passed over 2 files, such as b.cr2" in errors


@pytest.mark.parametrize("name", ["a.tif", "a.gif", "a.png"])
def test_pages_that_are_not_read_are_told_of(run, name):
    first, second = (PIL.Image.fromarray(scene(people)) for people in ({RED: BOX}, {}))
    first.save(name, save_all=True, append_images=[second])
    first.save("phone.jpg", "MPO", save_all=True, append_images=[second])
    status, lines, errors = run(".")
    assert (status, len(lines[0]["people"])) == (0, 1)
    assert errors == f"dscnn: {name}: has several pages or frames, and only one was read.\n"


def test_photos_are_decoded_ahead_but_only_a_few(run, monkeypatch):
    photos(*(f"{number:02}.png" for number in range(20)))
    decoded, second, leads = [], threading.Event(), []

    def read(path, side):
        decoded.append(path)
        if len(decoded) == 2:
            second.set()
        return decode_reduced(path, side)

    class Waiting(Detector):
        def __call__(self, *arguments):
            assert second.wait(60)
            leads.append(len(decoded) - len(leads))
            return super().__call__(*arguments)

    monkeypatch.setattr("dscnn_tf.media.photo.decode_reduced", read)
    _, lines, _ = run(".", detector=Waiting())
    assert [line["source"] for line in lines] == [f"{number:02}.png" for number in range(20)]
    assert 2 <= max(leads) <= 5


def test_the_longest_names_get_overlays(run):
    names = ["é" * 125 + suffix for suffix in (".mp4", ".png")]
    walk(names[0], 2)
    photos(names[1])
    assert run(".", "--overlay=out")[0] == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [".dscnn-files", *names]


def test_photos_of_one_name_get_an_overlay_each(run):
    photos("x/a.png")
    photos("y/A.png", people={})
    assert run("x", "y", "--overlay=out")[0] == 0
    assert (read_image(Path("out/a.png")) != scene({RED: BOX})).any()
    assert (read_image(Path("out/A-2.png")) == scene()).all()


def test_json_lines_in_a_file_are_those_printed(run):
    photos("é.png", os.fsdecode(b"latin-\xe9.png"))
    assert run(".", "--output=new/a.JSONL")[:2] == (0, [])
    assert [json.loads(line) for line in Path("new/a.JSONL").read_text().splitlines()] == run(".")[1]


def test_csv_has_a_row_for_each_person_and_keeps_names_as_text(run):
    photos('é, "b".png')
    photos("=1+1.png", people={RED: BOX, BLUE: [150, 10, 190, 110]})
    assert run(".", "--output=a.csv")[0] == 0
    table = rows("a.csv")
    assert [row["source"] for row in table] == ["./=1+1.png", "./=1+1.png", 'é, "b".png']
    assert [table[1][key] for key in ("frame", "x0", "foot_y", "foot_score")] == ["", "150.0", "105.0", "0.8"]


def test_a_video_gives_a_line_for_each_frame_and_an_overlay(run):
    walk("a.MP4")
    status, lines, _ = run("a.MP4", "--overlay=out", "--smooth")
    assert (status, [line["frame"] for line in lines]) == (0, list(range(30)))
    assert [[person["track"] for person in line["people"]] for line in lines] == [[1]] * 30
    assert lines[-1]["people"][0]["joints"]["head"][:2] == pytest.approx([98, 15], abs=3)
    assert frame_count("out/a.mp4") == 30


def test_a_cut_video_keeps_the_frames_done(run):
    path = walk("a.mp4")
    path.write_bytes(path.read_bytes()[:-200])
    status, _, errors = run("a.mp4", "--overlay=out", "--output=a.json")
    frames = [entry["frame"] for entry in json.loads(Path("a.json").read_text())]
    assert status == 1
    assert 10 < len(frames) == frame_count("out/a.mp4") < 30
    assert f"a.mp4: damaged or cut short; stopped after frame {frames[-1]}," in errors


def test_every_format_gives_a_frames_own_time(run):
    times = [index / 10 + (index >= 3) for index in range(6)]  # The camera paused for a second.
    with VideoWriter(Path("a.mp4"), Fraction(10)) as writer:
        for time in times:
            writer.write(scene({RED: BOX}), time)
    assert [line["time"] for line in run("a.mp4")[1]] == pytest.approx(times)
    run("a.mp4", "--output=a.csv")
    assert [float(row["time"]) for row in rows("a.csv")] == pytest.approx(times)
    run("a.mp4", "--output=a.json")
    assert [entry["time"] for entry in json.loads(Path("a.json").read_text())] == pytest.approx(times)


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.h264", "libx264", 10), ("a.avi", "mjpeg", 10), ("a.mjpeg", "mjpeg", 25)]
)
def test_a_raw_stream_in_a_folder_is_read_and_an_assumed_rate_is_told(run, name, codec, rate):
    record(Path(name), 10, codec=codec)
    status, lines, errors = run(".")
    assert (status, [line["time"] for line in lines]) == (0, [index / rate for index in range(10)])
    assert ("states no frame rate, so its times assume 25" in errors) == (name == "a.mjpeg")


def test_a_video_gives_what_python_streams(run):
    walk("a.mp4", 12)
    results = Predictor(Model(), Detector()).stream("a.mp4", smooth=True)
    assert run("a.mp4", "--smooth")[1] == [result.to_dict() for result in results]


def test_angles_in_every_format(run):
    photos("a.png")
    places = {"left_hip": (30, 30), "left_knee": (30, 60), "left_ankle": (60, 60)}
    model = Body(places, {"right_ankle": 0.1})
    (person,) = run("a.png", "--angles", model=model)[1][0]["people"]
    assert (person["angles"]["left_knee"], person["angles"]["right_knee"]) == (90, None)
    run("a.png", "--angles", "--output=a.csv", model=model)
    assert [rows("a.csv")[0][f"{side}_knee_angle"] for side in ("left", "right")] == ["90.0", ""]
    run("a.png", "--angles", "--output=a.json", model=model)
    assert json.loads(Path("a.json").read_text())[0]["angles"] == person["angles"]
    assert "angles" not in run("a.png", model=model)[1][0]["people"][0]


@pytest.mark.parametrize(("name", "sides"), [("a.bmp", [50]), ("a.jpg", [50, 0])])
def test_a_large_photo_is_decoded_in_full_only_once(run, monkeypatch, name, sides):
    photos(name)
    asked, detector, model = [], Detector(), Model()
    detector.enough_side, model.fills_crop = 50, lambda boxes: np.zeros(len(boxes), bool)
    monkeypatch.setattr(
        "dscnn_tf.media.photo.decode_reduced",
        lambda path, side: asked.append(side) or decode_reduced(path, side),
    )
    assert run(name, "--overlay=drawn", detector=detector, model=model)[0] == 0
    assert asked == sides
