import importlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.photos import ASTRONAUT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("DSCNN_DATA"):
        pytest.skip("DSCNN_DATA is not set")
    return Path(os.environ["DSCNN_DATA"])


@pytest.fixture(scope="session")
def person():
    """A real photo of one person, with `path`, `image`, `box` and `joints`."""
    return ASTRONAUT


@pytest.fixture(scope="session")
def synthetic():
    """Imported late, since prediction is also tested where nothing for training is installed."""
    return importlib.import_module("tests.synthetic")


@pytest.fixture(scope="session")
def creatures(synthetic, tmp_path_factory):
    return synthetic.write_labels(tmp_path_factory.mktemp("creatures"), 80)


@pytest.fixture(scope="session")
def records(synthetic, creatures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    synthetic.dscnn("preprocess", f"--data={creatures}", f"--output={folder}")
    return folder


@pytest.fixture(scope="session")
def trained(synthetic, records, tmp_path_factory):
    """A run that has learnt the creatures."""
    folder = tmp_path_factory.mktemp("run")
    recipe = (*synthetic.TINY, "--steps=200", "--learning_rate=3e-3")
    synthetic.dscnn("train", f"--records={records}", f"--output={folder}", *recipe)
    return folder


@pytest.fixture(scope="session")
def exported(synthetic, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    synthetic.dscnn("export", f"--run={trained}", f"--output={folder}")
    return folder
