"""`dscnn evaluate`, with a model that sees coloured rectangles exactly."""

import contextlib
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dscnn_tf import provenance
from dscnn_tf.cli import evaluate, main
from dscnn_tf.evaluation.inference import choose_protocols, run_inference
from dscnn_tf.evaluation.report import FILES
from dscnn_tf.evaluation.subset import select
from dscnn_tf.media.images import write_image
from dscnn_tf.ownership import LEDGER
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.skeleton import LSP, Skeleton, oks_sigmas
from tests.full_disk import room
from tests.labels.builders import annotation, coco, load, photo, write
from tests.prediction.fakes import GREEN, RED, SKELETON, Detector, Model, joints_of, scene

LEFT, RIGHT = [10, 10, 50, 110], [130, 20, 180, 100]


def scenes(folder, people, names=SKELETON.joints):
    """COCO labels for a photo of each {colour: box}."""
    folder.mkdir()
    entries = []
    for number, boxes in enumerate(people):
        write_image(folder / f"{number}.png", scene(boxes))
        for x0, y0, x1, y1 in boxes.values():
            points = np.column_stack([joints_of([x0, y0, x1, y1]), [2] * 4]).ravel().tolist()
            shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            place = {"id": len(entries) + 1, "image_id": number}
            entries.append(annotation(keypoints=points, num_keypoints=4, **place, **shape))
    images = [{"id": number, "file_name": f"{number}.png"} for number in range(len(people))]
    return coco(folder / "labels.json", entries, names, images=images)


@pytest.fixture
def labels(tmp_path):
    return scenes(tmp_path / "data", [{RED: LEFT, GREEN: RIGHT}, {RED: RIGHT}, {}])


@pytest.fixture
def run(tmp_path, tmp_path_factory, monkeypatch, capsys):
    """Returns the metrics and the printed text, or for a refusal None and its one line."""

    def command(data, *flags, model=None, detector=None, trained=(), output=tmp_path / "out", failure=2):
        """`trained` are the model's training photos, or None for a model of format version 1."""
        model = model or Model()
        detector = detector or (Detector() if model.spec.framing == "person" else None)
        predictor = Predictor(model, detector, min_score=0.9)
        monkeypatch.setattr(evaluate, "load_predictor", lambda _: predictor)
        if not any(flag.startswith(("--predictions", "--model")) for flag in flags):
            folder = tmp_path_factory.mktemp("model")
            flags = (f"--model={folder}", *flags)
            if trained is not None:
                provenance.write_training_photos(folder, map(provenance.digest, trained))
        status = main.run(["evaluate", f"--data={data}", f"--output={output}", *flags])
        printed = capsys.readouterr()
        if status:
            assert (status, printed.err.count("\n")) == (failure, 1)
            return None, printed.err
        return json.loads((output / "metrics.json").read_text(), parse_constant=pytest.fail), printed.out

    return command


def test_a_model_with_the_detector_then_its_predictions_again(run, labels, tmp_path):
    metrics, printed = run(labels, "--split=all")
    assert [metrics[key] for key in ("pck", "pcp", "pcp_loose", "oks_ap")] == pytest.approx([100] * 4)
    assert (metrics["subjects"], metrics["photos"]) == (3, 3)
    assert "| PCK@0.2 " in printed
    assert {path.name for path in (tmp_path / "out").iterdir()} == {*FILES, LEDGER}

    np.save(tmp_path / "origin.npy", np.zeros((3, 4, 2)))
    files = f"--predictions={tmp_path}/out/predictions.jsonl", f"--compare={tmp_path}/origin.npy"
    again, printed = run(labels, *files, output=tmp_path / "again")
    assert (again["pck"], again["oks_ap"]) == (metrics["pck"], metrics["oks_ap"])
    assert [(other["method"], other["pck"]) for other in again["compared"]] == [("origin", 0)]
    assert "origin |" in printed


def test_true_boxes_stand_beside_whole_photos_or_alone(run, labels, tmp_path):
    metrics, printed = run(labels, detector=Detector(confidence=0.6))
    assert (metrics["oks_ap"], metrics["true_boxes"]["oks_ap"]) == pytest.approx((0, 100))
    assert "true boxes |" in printed and "| OKS AP75 " in printed

    alone, _ = run(labels, "--patches=labels", "--overwrite", detector=(detector := Detector()))
    assert (alone["oks_ap"], alone["true_boxes"]["oks_ap"], detector.calls) == pytest.approx((100, 100, 0))
    assert run(labels, "--patches=detector", "--overwrite")[0]["true_boxes"] is None


def test_ap_is_what_pycocotools_gives_for_the_written_poses(run, tmp_path):
    labels = scenes(tmp_path / "data", [{RED: LEFT, GREEN: RIGHT}] * 4 + [{}])
    metrics, _ = run(labels, model=Model(jitter=6))
    for name, ours in (("predictions", metrics), ("predictions_true_boxes", metrics["true_boxes"])):
        lines = map(json.loads, (tmp_path / f"out/{name}.jsonl").read_text().splitlines())
        results = [
            {
                "image_id": number,
                "category_id": 1,
                "keypoints": np.ravel(list(person["joints"].values())).tolist(),
                "score": person["score"],
            }
            for number, line in enumerate(lines)
            for person in line["people"]
        ]
        with contextlib.redirect_stdout(io.StringIO()):
            truth = COCO(labels)
            truth.dataset["info"] = {}
            reference = COCOeval(truth, truth.loadRes(results), "keypoints")
            reference.params.kpt_oks_sigmas = oks_sigmas(SKELETON)
            reference.evaluate(), reference.accumulate(), reference.summarize()
        assert 5 < ours["oks_ap"] < 95
        assert [ours["oks"][key] for key in ("ap", "ap50", "ap75")] == pytest.approx(
            100 * reference.stats[:3]
        )


def test_saved_detections_stand_in_for_the_detector(run, labels, tmp_path):
    run(labels, output=(first := tmp_path / "first"))
    run(labels, f"--detections={first}/detections.json", detector=(detector := Detector()))
    assert (tmp_path / "out/predictions.jsonl").read_text() == (first / "predictions.jsonl").read_text()
    assert detector.calls == 0


def test_another_detectors_results_count_by_image_id_category_and_confidence(run, labels, tmp_path):
    def box(image, corners, **changes):
        bbox = [*corners[:2], *np.subtract(corners[2:], corners[:2]).tolist()]
        return {"image_id": image, "category_id": 1, "bbox": bbox, "score": 0.95, **changes}

    boxes = [box(0, LEFT), box(0, RIGHT, category_id=18), box(1, RIGHT, score=0.6), box(7, LEFT)]
    flag = f"--detections={write(tmp_path / 'boxes.json', json.dumps(boxes))}"
    assert "would not be used" in run(labels, flag, "--patches=labels")[1]
    metrics, printed = run(labels, flag)
    assert metrics["oks"]["ar"] == pytest.approx(100 / 3)
    assert "has some for 2 of the photos" in printed

    for text, cause in (
        ("{}", "not COCO"),
        (json.dumps(boxes[3:]), "names no photo"),
        ('[{"image_id": 0, "bbox": [1, 2]}]', "entry 1: not in COCO's form"),
        ('[{"image_id": 0, "bbox": [0.1, 0.1, 0.5, 0.5]}]', "shares of the image"),
    ):
        write(tmp_path / "boxes.json", text)
        assert cause in run(labels, flag, "--overwrite")[1]


def test_turned_photos_are_scored_where_they_were_labelled(run, labels, tmp_path):
    """The model always puts the head at the top of what it sees, which was the right of the photo."""
    metrics, printed = run(labels, "--rotate=90")
    for name in ("predictions", "predictions_true_boxes"):
        people = json.loads((tmp_path / f"out/{name}.jsonl").read_text().splitlines()[1])["people"]
        assert [(person["box"], person["joints"]["head"][:2]) for person in people] == [(RIGHT, [177.5, 60])]
    assert json.loads((tmp_path / "out/detections.json").read_text())[-1]["bbox"] == [130, 20, 50, 80]
    assert (metrics["rotate"], "by 90 degrees" in printed) == (90, True)
    assert "must be 0, 90" in run(labels, "--rotate=45")[1]


def test_a_frame_model_sees_whole_frames_and_refines(run, tmp_path):
    model = Model("frame", refinements=1)
    metrics, _ = run(scenes(tmp_path / "data", [{RED: LEFT}] * 5), "--holdout=last:2", model=model)
    assert (metrics["split"], metrics["subjects"]) == ("test", 2)
    assert metrics["median_error_px"] < 0.01
    assert [patches.tolist() == [[0, 0, 200, 120]] for patches in model.patches] == [True, False] * 2


def test_lsp_takes_each_whole_photo_and_no_detector(tmp_path):
    scipy.io.savemat(tmp_path / "joints.mat", {"joints": np.random.default_rng(0).uniform(1, 40, (3, 14, 3))})
    photo(tmp_path / "images/im0001.jpg")
    model = Model(skeleton=Skeleton(LSP.joints[:4]))
    predictor, subset = Predictor(model, detector := Detector()), select(load(tmp_path), "train", limit=1)
    run_inference(predictor, subset, choose_protocols(predictor, subset))
    assert (np.concatenate(model.patches).tolist(), detector.calls) == ([[0, 0, 100, 50]], 0)


def test_true_boxes_keep_each_pose_with_its_person(run, labels):
    metrics, _ = run(labels, "--patches=labels")
    assert (metrics["labelled_joints"], metrics["mean_error_px"]) == pytest.approx((12, 0), abs=1e-3)


def test_flic_gives_the_model_its_own_crops(labels):
    dataset = load(labels)
    people = [replace(person, patch=person.box + 3, box=None) for person in dataset.people]
    subset = select(replace(dataset, format="flic", people=people), "all")
    predictor = Predictor(model := Model(), Detector())
    run_inference(predictor, subset, choose_protocols(predictor, subset))
    np.testing.assert_array_equal(np.concatenate(model.patches), [person.patch for person in people])


def test_shared_joints_are_scored_and_names_are_escaped(run, tmp_path):
    odd = "<script>$\\x{$ 鼠"
    labels = scenes(tmp_path / "data", [{RED: LEFT}], ["Head", "hand L", odd, "foot"])
    metrics, printed = run(labels)
    assert (list(metrics["joints"]), metrics["pck"]) == (["Head", "hand L", "foot"], 100)
    assert "scored on 3 of the 4 joints" in printed

    np.save(tmp_path / "<b>.npy", np.zeros((1, 4, 2)))
    run(labels, f"--predictions={tmp_path}/<b>.npy", "--overwrite")
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;script&gt;" in page and "0.png: 4 of 4 joints missed" in page
    assert "<script>" not in page and "<b>" not in page


def test_what_the_labels_reader_skipped_is_counted(tmp_path):
    labels = coco(tmp_path / "labels.json", [annotation(), annotation(id=2, iscrowd=1)])
    assert select(load(labels), "all").describe().endswith("Skipped in the labels: crowd (1).")


def test_refusals_leave_no_output(run, labels, tmp_path):
    assert "none of its joints" in run(labels, model=Model(skeleton=Skeleton(tuple("abcd"))))[1]
    assert "has no test split" in run(labels, "--split=test")[1]
    assert "not both" in run(labels, "--model=a", "--predictions=b")[1]
    assert "--predictions is required" in run(labels, "--predictions=")[1]
    labels.with_name("1.png").write_bytes(b"junk")
    assert "1.png: not a readable image" in run(labels, "--split=all")[1]
    labels.with_name("1.png").unlink()
    assert "1.png: no such photo" in run(labels, "--split=all")[1]
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_only_an_earlier_evaluation_is_overwritten(run, labels, tmp_path):
    run(labels, output=(output := tmp_path / "out"))
    assert "--overwrite" in run(labels)[1]
    assert "holds the input" in run(labels, "--overwrite", f"--predictions={output}/predictions.jsonl")[1]
    assert "holds the input" in run(labels, "--overwrite", f"--detections={output}/detections.json")[1]
    write(output / "predictions.jsonl", "corrected")
    assert "holds predictions.jsonl" in run(labels, "--overwrite")[1]
    assert (output / "predictions.jsonl").read_text() == "corrected"


@pytest.mark.parametrize("name", ["metrics.json", "predictions.jsonl", "detections.json", "notes.txt"])
def test_a_users_own_file_is_never_overwritten(run, labels, tmp_path, name):
    own = write(tmp_path / "out" / name, '{"mine": 1}')
    assert f"holds {name}" in run(labels, "--overwrite")[1]
    assert own.read_text() == '{"mine": 1}'


@pytest.mark.parametrize(("size", "name"), [(100, "predictions.jsonl"), (3000, "metrics.json")])
def test_a_full_disk_gives_one_line_and_keeps_the_earlier_evaluation(run, labels, tmp_path, size, name):
    earlier = write(tmp_path / "out/metrics.json", '{"curve_thresholds": 0, "compared": 0, "protocol": ""}')
    with room(size):
        assert f"{tmp_path}/out/{name}: " in run(labels, "--overwrite", failure=1)[1]
    assert json.loads(earlier.read_text())["protocol"] == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "out"]


@pytest.fixture
def ten(tmp_path):
    """Labels with no split of their own, and their ten different photos."""
    labels = scenes(tmp_path / "data", [{RED: np.add(LEFT, shift).tolist()} for shift in range(10)])
    return labels, [labels.with_name(f"{number}.png") for number in range(10)]


def scored_photos(folder):
    return [json.loads(line)["source"] for line in (folder / "predictions.jsonl").read_text().splitlines()]


def respelt(folder):
    return f"--skeleton={write(folder / 'skeleton.yaml', 'joints: [Head, hand_left, right_hand, paw]')}"


@pytest.mark.parametrize("mistake", ["respelt joints", "wider holdout"])
def test_photos_that_trained_the_model_are_left_out(run, ten, tmp_path, mistake):
    labels, photos = ten
    flag, left_out = (respelt(tmp_path), 8) if mistake == "respelt joints" else ("--holdout=last:5", 3)
    metrics, printed = run(labels, flag, "--patches=labels", trained=photos[:8])
    assert scored_photos(tmp_path / "out") == list(map(str, photos[8:]))
    assert (metrics["subjects"], metrics["training_photos"]) == (2, {"left_out": left_out, "scored": 0})
    for text in (printed, (tmp_path / "out/report.html").read_text()):
        assert f"they trained the model: {left_out} photos" in text


def test_training_photos_are_scored_only_on_request(run, ten, tmp_path):
    labels, photos = ten
    assert "none is left to score" in run(labels, trained=photos)[1]
    metrics, printed = run(labels, "--include_trained", "--limit=3", trained=photos[1:])
    assert (metrics["subjects"], metrics["training_photos"]) == (3, {"left_out": 0, "scored": 2})
    assert "2 of these photos trained the model" in printed


def test_a_limit_and_an_array_follow_the_photos_that_are_left(run, ten, tmp_path):
    labels, photos = ten
    np.save(tmp_path / "truth.npy", select(load(labels), "all").truth)
    metrics, _ = run(labels, "--limit=2", f"--compare={tmp_path}/truth.npy", trained=photos[:5])
    assert scored_photos(tmp_path / "out") == list(map(str, photos[5:7]))
    assert metrics["compared"][0]["mean_error_px"] == 0


def test_a_model_of_version_1_gets_its_own_validation_photos_whatever_the_joints_are_called(
    run, ten, tmp_path
):
    labels, photos = ten
    metrics, printed = run(labels, respelt(tmp_path), "--validation=0.2", "--patches=labels", trained=None)
    assert scored_photos(tmp_path / "out") == [str(photos[number]) for number in (2, 8)]  # As 0.3.0 drew.
    assert (metrics["split"], metrics["training_photos"]) == (
        "validation",
        {"left_out": None, "scored": None},
    )
    assert "cannot be told" in printed


def test_a_model_of_version_1_is_not_silently_scored_on_a_wider_holdout(run, ten, tmp_path):
    metrics, printed = run(ten[0], "--holdout=last:5", "--patches=labels", trained=None)
    for text in (printed, " ".join(metrics["notes"]), (tmp_path / "out/report.html").read_text()):
        assert "WARNING" in text and "cannot be told" in text and "--holdout" in text


def test_a_model_that_began_from_version_1_lists_only_some_of_its_photos(run, ten, tmp_path):
    labels, photos = ten
    model, flags = tmp_path / "model", ("--patches=labels", "--overwrite", "--validation=0.2")
    model.mkdir()

    def scored(trained, *more):
        provenance.write_training_photos(model, [provenance.INCOMPLETE, *map(provenance.digest, trained)])
        metrics, printed = run(labels, f"--model={model}", *flags, *more)
        assert "cannot be told" in printed and "None of these" not in printed
        return metrics["training_photos"], list(map(Path, scored_photos(tmp_path / "out")))

    assert scored(photos[:8], "--holdout=last:5") == ({"left_out": 3, "scored": None}, photos[8:])
    drawn = [person.image for person in load(labels, validation=0.2).people if person.split == "validation"]
    assert scored(set(photos) - set(drawn))[1] == drawn
    assert scored([photo(tmp_path / "other.jpg")])[1] == [photos[2], photos[8]]  # Its records drew singly.


def test_the_labels_own_validation_split_comes_before_all_of_them(run, ten, tmp_path):
    content = json.loads(ten[0].read_text())
    for name, rows in (("train", slice(7)), ("val", slice(7, None))):
        part = {key: content[key][rows] for key in ("images", "annotations")}
        write(ten[0].with_name(f"{name}.json"), json.dumps(content | part))
    ten[0].unlink()
    metrics, _ = run(ten[0].parent, "--patches=labels")
    assert (metrics["split"], metrics["subjects"]) == ("validation", 3)


def test_the_published_lsp_figures(run, data):
    files = f"--predictions={data}/published/fan2015_lsp.mat", f"--compare={data}/published/wei2016_lsp.mat"
    fan, _ = run(data / "lsp", *files)
    figures = [
        [round(own[key], 2) for key in ("pck", "auc", "pcp", "pcp_loose")] for own in (fan, *fan["compared"])
    ]
    assert figures == [[73.04, 43.15, 70.08, 76.56], [84.32, 59.29, 81.41, 86.16]]
    table_1 = [kind["pcp"] for kind in fan["limb_kinds"].values()]
    assert table_1 == pytest.approx([62.75, 49.15, 77.65, 69.85, 95.4, 86.6])


def test_the_published_flic_figures_need_no_frames(run, data, tmp_path):
    (tmp_path / "examples.mat").symlink_to(data / "flic/examples.mat")
    metrics, _ = run(tmp_path, f"--predictions={data}/published/newell2016_flic.mat")
    assert [round(metrics["parts"][part]["pck"], 2) for part in ("elbow", "wrist")] == [97.98, 96.01]
