import dataclasses
import re

import huggingface_hub
import pytest
from huggingface_hub import constants

from dscnn_tf.errors import InputError
from dscnn_tf.hub import PINNED, fetch_weights
from dscnn_tf.networks.settings import NetworkSettings

DETR = "facebook/detr-resnet-50"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Puts a commit's weights in an empty cache, as a download of `main` does. There is no network."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def put(repository, commit):
        folder = tmp_path / f"models--{repository.replace('/', '--')}"
        file = folder / "snapshots" / commit / "model.safetensors"
        file.parent.mkdir(parents=True)
        file.touch()
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / "main").write_text(commit)
        return file

    return put


def test_every_repository_that_the_project_names_is_pinned_to_a_commit():
    (backbones,) = [f.metadata["of"] for f in dataclasses.fields(NetworkSettings) if f.name == "backbone"]
    for repository in [DETR, *(f"timm/{name}.a1_in1k" for name in backbones if name != "alexnet")]:
        assert re.fullmatch(r"[0-9a-f]{40}", PINNED[repository])


@pytest.mark.parametrize(
    ("source", "repository", "revision"),
    [
        (DETR, DETR, PINNED[DETR]),
        (DETR.upper(), DETR.upper(), PINNED[DETR]),
        (f"{DETR}@main", DETR, "main"),
        ("me/mine", "me/mine", None),
        ("me/mine@v1.2", "me/mine", "v1.2"),
        ("me/mine@refs/pr/3", "me/mine", "refs/pr/3"),
    ],
)
def test_a_download_asks_for_the_right_revision(cache, monkeypatch, source, repository, revision):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda name, _, revision: f"{name}@{revision}")
    assert fetch_weights(source).as_posix() == f"{repository}@{revision}"


def test_offline_the_pinned_copy_is_used_and_never_a_later_one(cache):
    later = cache(DETR, "a" * 40)
    with pytest.raises(InputError, match="no download"):
        fetch_weights(DETR)
    assert fetch_weights(f"{DETR}@main") == later
    pinned = cache(DETR, PINNED[DETR])
    cache(DETR, "b" * 40)
    assert fetch_weights(DETR) == pinned


def test_a_folder_whose_name_looks_like_a_revision_is_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "me" / "mine@2" / "model.safetensors"
    file.parent.mkdir(parents=True)
    file.touch()
    assert fetch_weights("me/mine@2").resolve() == file
