import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("DSCNN_DATA"):
        pytest.skip("DSCNN_DATA is not set")
    return Path(os.environ["DSCNN_DATA"])
