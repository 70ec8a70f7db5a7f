"""Finding pretrained weights."""

import logging
import re
from pathlib import Path

from dscnn_tf.errors import InputError, require

_FILE = "model.safetensors"


def fetch_weights(source: str) -> Path:
    """The weights in a file, a folder, or a Hugging Face repository, which is downloaded once."""
    path = Path(source).expanduser()
    if path.exists() or source.endswith(".safetensors") or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        path = path / _FILE if path.is_dir() else path
        require(path.is_file(), f"{path}: no such file.")
        return path

    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(source, _FILE), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hub.hf_hub_download(source, _FILE))
    except Exception as error:  # The client lets its transport's own exceptions through.
        raise InputError(
            f"{source}: no such folder, and no download from huggingface.co ({type(error).__name__})."
        ) from error
