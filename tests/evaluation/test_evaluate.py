"""`dscnn evaluate`, with a model that sees coloured rectangles exactly."""

import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.io

from dscnn_tf.cli import evaluate, main
from dscnn_tf.evaluation.report import FILES
from dscnn_tf.evaluation.running import choose_protocol, run_model
from dscnn_tf.evaluation.subset import default_split, select
from dscnn_tf.media.images import write_image
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.skeleton import LSP, Skeleton
from tests.labels.builders import annotation, coco, frames, load, photo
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
            entries.append(annotation(image_id=number, keypoints=points, bbox=[x0, y0, x1 - x0, y1 - y0]))
    images = [{"id": number, "file_name": f"{number}.png"} for number in range(len(people))]
    return coco(folder / "labels.json", entries, names, images=images)


@pytest.fixture
def labels(tmp_path):
    return scenes(tmp_path / "data", [{RED: LEFT, GREEN: RIGHT}, {RED: RIGHT}, {}])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Returns the metrics and the printed text, or for a refusal None and its one line."""

    def command(data, *flags, model=None, output=tmp_path / "out"):
        monkeypatch.setattr(evaluate, "load_predictor", lambda _: Predictor(model or Model(), Detector()))
        status = main.run(["evaluate", f"--data={data}", f"--output={output}", *flags])
        printed = capsys.readouterr()
        if status:
            assert (status, printed.err.count("\n")) == (2, 1)
            return None, printed.err
        return json.loads((output / "metrics.json").read_text(), parse_constant=pytest.fail), printed.out

    return command


def test_a_model_with_the_detector_then_its_predictions_again(run, labels, tmp_path):
    metrics, printed = run(labels, "--split=all")
    assert [metrics[key] for key in ("pck", "pcp", "pcp_loose", "oks_ap")] == pytest.approx([100] * 4)
    assert (metrics["subjects"], metrics["photos"]) == (3, 3)
    assert "| PCK@0.2 " in printed
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(FILES)

    np.save(tmp_path / "origin.npy", np.zeros((3, 4, 2)))
    files = f"--predictions={tmp_path}/out/predictions.jsonl", f"--compare={tmp_path}/origin.npy"
    again, printed = run(labels, *files, output=tmp_path / "again")
    assert (again["pck"], again["oks_ap"]) == (metrics["pck"], metrics["oks_ap"])
    assert [(other["method"], other["pck"]) for other in again["compared"]] == [("origin", 0)]
    assert "origin |" in printed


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
    run_model(predictor, subset, choose_protocol(predictor, subset))
    assert (np.concatenate(model.patches).tolist(), detector.calls) == ([[0, 0, 100, 50]], 0)


def test_patches_from_the_labels_keep_each_pose_with_its_person(labels):
    subset = select(load(labels), "all")
    method, _ = run_model(Predictor(Model()), subset, "labels")
    np.testing.assert_allclose(method.joints, subset.truth, atol=1e-3)


def test_flic_gives_the_model_its_own_crops(labels):
    dataset = load(labels)
    people = [replace(person, patch=person.box + 3, box=None) for person in dataset.people]
    subset = select(replace(dataset, format="flic", people=people), "all")
    predictor = Predictor(model := Model(), Detector())
    run_model(predictor, subset, choose_protocol(predictor, subset))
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
    (output := tmp_path / "out").mkdir()
    (output / "metrics.json").write_text("{}")
    assert "--overwrite" in run(labels)[1]
    assert "holds the input" in run(labels, "--overwrite", f"--predictions={output}/predictions.jsonl")[1]
    (output / "notes.txt").write_text("mine")
    assert "holds notes.txt" in run(labels, "--overwrite")[1]


def test_by_default_a_model_is_not_scored_on_photos_it_may_have_trained_on(tmp_path):
    labels = frames(tmp_path / "train.json", [f"{number}.jpg" for number in range(9)])
    seeded = load(labels, validation=0.2)
    assert [default_split(seeded, model) for model in (seeded.skeleton, LSP, None)] == [
        "validation",
        "all",
        "all",
    ]
    frames(tmp_path / "val.json", ["z.jpg"])
    assert default_split(load(tmp_path), LSP) == "validation"
    assert default_split(load(tmp_path, holdout="last:1"), LSP) == "test"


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
