"""What each released format version wrote must open in every later release."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from dscnn_tf import Predictor
from dscnn_tf.records.manifest import open_records
from dscnn_tf.records.reader import read_examples
from dscnn_tf.training.runs import Checkpoint, Run
from tests.synthetic import JOINTS, creature, dscnn

SAMPLES = Path(__file__).parents[1] / "records" / "samples"
POSES = {  # What each version's models gave when they were written.
    "v1": [[26.3, 14.3], [37.6, 44.0], [66.6, 59.3]],
    "v2": [[27.3, 14.5], [37.4, 44.4], [66.5, 60.0]],
}
pytestmark = pytest.mark.parametrize("sample", [SAMPLES / name for name in POSES], ids=list(POSES))


def test_records_open(sample):
    manifest = open_records(sample / "records")
    examples = list(read_examples(sample / "records", manifest, "train"))
    assert manifest.subject.skeleton.joints == JOINTS
    assert len(examples) == manifest.count("train")
    first = next(example for example in examples if example.name == "0.png")
    np.testing.assert_array_equal(first.joints, creature(np.random.default_rng(0))[1])
    assert first.image().shape == (80, 96, 3)


def test_a_run_resumes(sample, tmp_path):
    folder, saved = shutil.copytree(sample / "run", tmp_path / "run"), Checkpoint.read(sample / "run").step
    run = Run.read(folder)
    Run(run.recipe.but(steps=saved + 1), run.subject, run.records, run.fingerprint).write(folder)
    dscnn("train", f"--records={sample / 'records'}", f"--output={folder}")
    assert Checkpoint.read(folder).state[0] == saved + 1  # The optimiser's own count.


@pytest.mark.parametrize("form", ["savedmodel", "litert"])
def test_models_give_the_poses_that_they_gave(sample, form):
    (pose,) = Predictor.load(sample / form)(creature(np.random.default_rng(0))[0])
    np.testing.assert_allclose(pose.joints, POSES[sample.name], atol=0.3)


@pytest.mark.parametrize("form", ["savedmodel", "litert"])
def test_a_run_exports(sample, form, tmp_path):
    dscnn("export", f"--run={sample / 'run'}", f"--output={tmp_path}", f"--format={form}")
    (pose,) = Predictor.load(tmp_path)(creature(np.random.default_rng(0))[0])
    np.testing.assert_allclose(pose.joints, POSES[sample.name], atol=0.5)
