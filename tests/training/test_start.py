import dataclasses

import pytest

from dscnn_tf.records.manifest import open_records
from dscnn_tf.training.start import plan_recipe
from tests.synthetic import TINY, refusal


@pytest.mark.parametrize(
    ("form", "chosen", "start"),
    [
        ("coco", {}, "shipped"),
        ("coco", {"dropout": 0.3, "learning_rate": 0.1}, "shipped"),
        ("coco", {"backbone": "resnet18"}, "imagenet"),
        ("coco", {"architecture": "paper"}, "imagenet"),
        ("coco", {"imagenet": "mine.safetensors"}, "imagenet"),
        ("lsp", {}, "imagenet"),
    ],
)
def test_the_default_start(records, form, chosen, start):
    recipe = plan_recipe(chosen, dataclasses.replace(open_records(records), formats=[form]))
    assert (recipe.training.start, recipe.training.steps) == (start, 600)
    assert chosen.items() <= recipe.flat().items()


@pytest.mark.parametrize(
    "flag",
    ["--start=imagnet", "--imagenet=a.safetensors", "--window_sizes=", "--seed=5000000000", "--repeat=0"],
)
def test_a_bad_flag_is_named(records, tmp_path, capsys, flag):
    line = refusal(capsys, "train", f"--records={records}", f"--output={tmp_path}", *TINY, flag)
    assert flag.partition("=")[0] in line
