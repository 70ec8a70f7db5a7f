"""The packages that the base install lacks, and the line that tells a user how to get them."""

import importlib.util

from dscnn_tf.errors import InputError

PACKAGES = {  # Of each extra in setup.cfg, by the names that are imported.
    "train": (
        *("tensorflow", "keras", "apache_beam", "tensorboard", "cv2", "matplotlib", "pycocotools"),
        *("huggingface_hub", "safetensors", "scipy", "h5py", "yaml", "filelock"),
    ),
    "serve": ("fastapi", "uvicorn", "python_multipart"),
    "dask": ("dask", "distributed"),
    "onnx": ("onnxruntime", "tf2onnx", "onnx"),
    "sleap": ("sleap_io",),
}


def advice(module: str, user: str = "this") -> str | None:
    """What to tell a user who lacks a module, or None if no extra brings it. `user` is what needs it."""
    package = module.partition(".")[0]
    for extra, packages in PACKAGES.items():
        if package in packages:
            return f'{user} needs {package}, which comes with `pip install ".[{extra}]"` in a clone.'
    return None


def require_extra(extra: str, user: str) -> None:
    """Raises an `InputError` unless all of an extra is installed. It imports nothing, so it is quick."""
    for package in PACKAGES[extra]:
        if not importlib.util.find_spec(package):
            raise InputError(advice(package, user))
