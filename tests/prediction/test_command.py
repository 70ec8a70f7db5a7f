"""`dscnn predict`, from its arguments to its files."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO

from dscnn_tf import Predictor
from dscnn_tf.cli import main, predict
from dscnn_tf.media.images import read_image, write_image
from dscnn_tf.media.video import open_video
from dscnn_tf.prediction.detection.detector import LazyDetr
from tests.prediction.fakes import BLUE, RED, Detector, Model, film, scene

BOX = [20, 10, 60, 110]
PERSON = {
    "box": BOX,
    "score": 0.99,
    "joints": {
        "head": [40, 15, 0.8],
        "left_hand": [56, 60, 0.8],
        "right_hand": [24, 60, 0.8],
        "foot": [40, 105, 0.8],
    },
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs in an empty folder, and returns the status, the objects printed, and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, detector=None):
        monkeypatch.setattr(predict, "load_predictor", lambda _: Predictor(Model(), detector or Detector()))
        status = main.run(["predict", *arguments])
        printed = capsys.readouterr()
        return status, [json.loads(line) for line in printed.out.splitlines()], printed.err

    return command


def photos(*names, people=None):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, scene({RED: BOX} if people is None else people))


def walk(name):
    return film(Path(name), [scene({RED: [20 + 2 * x, 10, 60 + 2 * x, 110]}) for x in range(30)])


def frame_count(path):
    with open_video(Path(path)) as video:
        return sum(1 for _ in video)


def test_a_line_for_each_photo(run):
    photos("a.png")
    photos("empty.png", people={})
    lines = [{"source": "a.png", "people": [PERSON]}, {"source": "empty.png", "people": []}]
    assert run("a.png", "empty.png") == (0, lines, "")


def test_a_folder_is_searched_once_without_hidden_files_or_overlays(run):
    photos("in/b.PNG", "in/été/写真.webp", "in/.cache/c.png", "in/._b.png", "in/out/old.png")
    Path("in/notes.txt").touch()
    Path("in/été/loop").symlink_to("..")
    status, lines, _ = run("in", "in/b.PNG", "--overlay=in/out")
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
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.png", "z.png"]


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
    assert (status, lines, errors.count("--detector=none")) == (2, [], 1)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(("flag", "name"), [("--output=a.csv", "a.csv"), ("--overlay=out", "out/a.png")])
def test_earlier_output_is_replaced_only_on_request(run, flag, name):
    photos("a.png", "out/a.png")
    Path(name).write_text("mine")
    status, _, errors = run("a.png", flag)
    assert (status, Path(name).read_text()) == (2, "mine")
    assert "--overwrite" in errors
    assert run("a.png", flag, "--overwrite")[0] == 0
    assert Path(name).read_bytes() != b"mine"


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
    with Path("a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["source"] for row in rows] == ["./=1+1.png", "./=1+1.png", 'é, "b".png']
    assert [rows[1][key] for key in ("frame", "x0", "foot_y", "foot_score")] == ["", "150.0", "105.0", "0.8"]


def test_coco_results_load_in_pycocotools(run):
    photos("000000000007.png", people={})
    photos("000000000042.png", "000000000139.png")
    assert run(".", "--output=a.json")[0] == 0
    truth = COCO()
    truth.dataset = {"info": {}, "images": [{"id": n} for n in (7, 42, 139)], "categories": [{"id": 1}]}
    truth.createIndex()
    first, second = truth.loadRes("a.json").dataset["annotations"]
    assert (first["image_id"], second["image_id"], first["bbox"]) == (42, 139, [20, 10, 40, 100])
    assert first["keypoints"] == np.ravel(list(PERSON["joints"].values())).tolist()


def test_coco_ids_count_from_one_when_names_give_none_and_nobody_is_an_empty_list(run):
    photos("x/1.png", "y/1.png")
    photos("empty.png", people={})
    run("empty.png", "x", "y", "--output=a.json")
    assert [entry["image_id"] for entry in json.loads(Path("a.json").read_text())] == [2, 3]
    run("empty.png", "--output=b.json")
    assert json.loads(Path("b.json").read_text()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_boxes_takes_the_detectors_place(run, encoding):
    photos("x/é.png", "y/é.png", "z.png")
    boxes = {"x\\é.png": [BOX, [0, 0, 9, 9]], "y/e\u0301.png": [], "z.png": [BOX], "other.png": []}
    Path("b.json").write_text(json.dumps(boxes, ensure_ascii=False), encoding=encoding)
    _, lines, _ = run(".", "--boxes=b.json", detector=LazyDetr("./nowhere"))
    assert [[person["box"] for person in line["people"]] for line in lines] == list(boxes.values())[:3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,0,0,5,5", "not JSON"),
        ("[]", "must be an object"),
        ('{"x/a.png": []}', "does not list y/a.png"),
        ('{"a.png": []}', "fits both"),
        ('{"a.png": [], "a.png": []}', "2 times"),
        ('{"a.png": [[50, 50, 20, 20]]}', "x0 < x1"),
    ],
)
def test_a_doubtful_file_of_boxes_is_refused(run, text, cause):
    photos("x/a.png", "y/a.png")
    Path("b.json").write_text(text)
    status, lines, errors = run(".", "--boxes=b.json")
    assert (status, lines) == (2, [])
    assert errors.startswith("dscnn: b.json: ")
    assert cause in errors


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
