import importlib

import numpy as np
import pytest
from absl import flags

JOINTS = np.linspace((100, 100), (200, 300), 14)
WHOLE, HALF, BYSTANDER = [92, 92, 208, 308], [95, 95, 205, 190], [300, 0, 400, 200]


@pytest.fixture(scope="module")
def corrected():
    """The script's flags have the names of other scripts' flags, so they are taken away again."""
    others = {name: flags.FLAGS[name] for name in ("data", "output", "model") if name in flags.FLAGS}
    for name in others:
        delattr(flags.FLAGS, name)
    yield importlib.import_module("pipelines.label_people").corrected
    for name in ("data", "output", "model"):
        delattr(flags.FLAGS, name)
    for name, flag in others.items():
        flags.FLAGS[name] = flag


def test_a_box_that_fits_the_labelled_person_is_sure(corrected):
    boxes, unsure = corrected(np.array([BYSTANDER, WHOLE], float), np.array([True, True]), JOINTS)
    assert (boxes.tolist(), unsure.tolist()) == ([BYSTANDER, WHOLE], [True, False])


def test_a_box_of_half_the_person_gives_way_to_their_own(corrected):
    boxes, unsure = corrected(np.array([BYSTANDER, HALF], float), np.array([False, False]), JOINTS)
    assert unsure.tolist() == [False, True, False]
    np.testing.assert_allclose(boxes[2], WHOLE, atol=4)


def test_a_person_with_few_labels_teaches_nothing(corrected):
    assert corrected(np.zeros((0, 4)), np.zeros(0, bool), JOINTS[::2])[1].tolist() == [True]
