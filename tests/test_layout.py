"""Imports run one way, so that prediction stands alone."""

import ast
from pathlib import Path

import pytest

from dscnn_tf.extras import PACKAGES

PACKAGE = Path(__file__).parents[1] / "dscnn_tf"
# A part may import itself and those before it. The modules at the package's top come first.
ORDER = (
    *("media", "runtimes", "prediction", "labelling", "serving"),
    *("labels", "metrics", "records", "fusion", "networks", "training", "export"),
    *("evaluation", "inspection", "cli"),
)
FOR_TRAINING = set(PACKAGES["train"])
FOR_DETR_AND_SAVEDMODELS = {"tensorflow", "keras", "safetensors", "huggingface_hub"}
MAY_USE_TENSORFLOW = {
    *("backend.py", "hub.py", "runtimes/savedmodel.py"),
    *("prediction/detection/detr.py", "prediction/detection/network.py"),
}
MODULES = sorted(
    path.relative_to(PACKAGE).as_posix()
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or "__" not in path.name
)


def imports(module):
    """Every module that a file imports, inside functions too."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def rank(part):
    return ORDER.index(part) if (PACKAGE / part).is_dir() else -1


@pytest.mark.parametrize("part", ["", *ORDER])
def test_a_part_imports_only_those_before_it(part):
    own = [module for module in MODULES if module.rpartition("/")[0].split("/")[0] == part]
    assert own
    for module in own:
        for name in imports(module):
            if name.startswith("dscnn_tf."):
                assert rank(name.split(".")[1]) <= rank(module.split("/")[0]), f"{module} imports {name}"


def test_prediction_needs_none_of_trainings_libraries():
    for module in MODULES:
        if rank(module.split("/")[0]) < rank("labels"):
            allowed = FOR_DETR_AND_SAVEDMODELS if module in MAY_USE_TENSORFLOW else set()
            assert {name.split(".")[0] for name in imports(module)} & FOR_TRAINING <= allowed, module
