import importlib
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.photos import ASTRONAUT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Workers take one file at a time. These slow ones go first, so that no worker is left with one at the end.
# The second needs no `trained`, so its worker does not wait for the first's.
_SLOW_FIRST = (
    *(
        "training/test_train",
        "test_several_subjects",
        "test_shipped",
        "manual/test_blocks",
        "training/",
        "export/",
        "evaluation/",
    ),
    *("records/", "networks/", "test_extras", "serving/test_page", "inspection/", "test_released_formats"),
)


def pytest_collection_modifyitems(items):
    def rank(item):
        ranks = (n for n, start in enumerate(_SLOW_FIRST) if item.nodeid.startswith(f"tests/{start}"))
        return next(ranks, len(_SLOW_FIRST))

    items.sort(key=rank)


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
def built_once(tmp_path_factory, worker_id):
    """Gives the folder of a name, which only the first of pytest-xdist's workers to ask for it fills."""
    import filelock

    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def built(name, fill):
        folder, done = shared / name, shared / f"{name}.done"
        with filelock.FileLock(shared / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)  # What another worker's failure left.
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return built


@pytest.fixture(scope="session")
def creatures(synthetic, built_once):
    return built_once("creatures", lambda folder: synthetic.write_labels(folder, 80))


@pytest.fixture(scope="session")
def records(synthetic, creatures, built_once):
    command = ("preprocess", f"--data={creatures}")
    return built_once("records", lambda folder: synthetic.dscnn(*command, f"--output={folder}"))


@pytest.fixture(scope="session")
def trained(synthetic, records, built_once):
    """A run that has learnt the creatures."""
    command = ("train", f"--records={records}", *synthetic.TINY, "--steps=200", "--learning_rate=3e-3")
    return built_once("run", lambda folder: synthetic.dscnn(*command, f"--output={folder}"))


@pytest.fixture(scope="session")
def exported(synthetic, trained, built_once):
    command = ("export", f"--run={trained}")
    return built_once("model", lambda folder: synthetic.dscnn(*command, f"--output={folder}"))


@pytest.fixture(scope="session")
def herds(synthetic, built_once):
    """Labelled photos of none to three creatures."""
    return built_once("herds", lambda folder: synthetic.write_labels(folder, 80, herds=True))


@pytest.fixture(scope="session")
def herd_records(synthetic, herds, built_once):
    command = ("preprocess", f"--data={herds}", "--validation=0.2", "--part_patches=0", "--body_patches=0")
    return built_once("herd_records", lambda folder: synthetic.dscnn(*command, f"--output={folder}"))
