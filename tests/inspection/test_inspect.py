import json

from dscnn_tf.media.images import read_image
from tests.synthetic import JOINTS, dscnn, refusal


def test_records_and_a_run_are_shown(records, trained, tmp_path, capsys):
    dscnn(
        "inspect",
        f"--records={records}",
        f"--output={tmp_path}",
        f"--run={trained}",
        "--people=6",
        "--pairs=200",
    )
    figures = json.loads((tmp_path / "inspection.json").read_text())
    assert sum(figures["people"].values()) == 80
    assert tuple(figures["joints"]) == JOINTS
    for joint in figures["joints"].values():
        assert joint["labelled"] == figures["people"]["train"]
        assert 0 < joint["mu2 1.0"] < joint["mu2 1.5"] < joint["mu2 2.0"]
    assert figures["detection"][str(trained)]["ap"]["mAP"] > 60
    assert "Table 2" in capsys.readouterr().out
    for name in ("labels.jpg", "pairs.jpg", "augmented.jpg", "coverage.png", "unit.jpg", "heatmaps.jpg"):
        assert read_image(tmp_path / name).std() > 5


def test_a_unit_that_f7_lacks_is_refused(records, trained, tmp_path, capsys):
    flags = (f"--records={records}", f"--output={tmp_path}", f"--run={trained}", "--unit=32")
    assert "0 to 31" in refusal(capsys, "inspect", *flags)
