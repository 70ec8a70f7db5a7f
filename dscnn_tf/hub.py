"""Finding pretrained weights."""

import logging
import re
from pathlib import Path

from dscnn_tf.errors import InputError, require

_FILE = "model.safetensors"
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?")

# The commits that this project was tested with. A later push to one of these repositories changes no result.
PINNED = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/mobilenetv4_conv_small.e2400_r224_in1k": "331fb803779522b685cf942e15f914fb6741c1eb",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet34.a1_in1k": "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}


def fetch_weights(source: str) -> Path:
    """The weights in a file, a folder, or a Hugging Face repository, which is downloaded once.

    `owner/name@revision` names a commit, tag or branch. Without one, a repository is read at its `PINNED`
    commit, or at `main` if it has none.
    """
    path, named = Path(source).expanduser(), _REPOSITORY.fullmatch(source)
    if path.exists() or source.endswith(".safetensors") or not named:
        path = path / _FILE if path.is_dir() else path
        require(path.is_file(), f"{path}: no such file.")
        return path

    import huggingface_hub as hub

    repository = named[1]
    revision = named[2] or PINNED.get(repository.lower())  # The hub ignores a name's letter case.
    if isinstance(cached := hub.try_to_load_from_cache(repository, _FILE, revision=revision), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hub.hf_hub_download(repository, _FILE, revision=revision))
    except Exception as error:  # The client lets its transport's own exceptions through.
        raise InputError(
            f"{source}: no such folder, and no download from huggingface.co ({type(error).__name__})."
        ) from error
