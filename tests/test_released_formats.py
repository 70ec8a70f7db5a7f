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
pytestmark = pytest.mark.parametrize("sample", [SAMPLES / "v1"], ids=lambda path: path.name)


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
def test_models_predict(sample, form):
    image, joints = creature(np.random.default_rng(0))
    (pose,) = Predictor.load(sample / form)(image)
    assert np.linalg.norm(pose.joints - joints, axis=-1).max() < 6
