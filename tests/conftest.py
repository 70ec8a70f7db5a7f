import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.photos import ASTRONAUT
from tests.synthetic import TINY, dscnn, write_labels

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
def creatures(tmp_path_factory):
    return write_labels(tmp_path_factory.mktemp("creatures"), 80)


@pytest.fixture(scope="session")
def records(creatures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    dscnn("preprocess", f"--data={creatures}", f"--output={folder}")
    return folder


@pytest.fixture(scope="session")
def trained(records, tmp_path_factory):
    """A run that has learnt the creatures."""
    folder = tmp_path_factory.mktemp("run")
    dscnn("train", f"--records={records}", f"--output={folder}", *TINY, "--steps=200", "--learning_rate=3e-3")
    return folder


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    dscnn("export", f"--run={trained}", f"--output={folder}")
    return folder
