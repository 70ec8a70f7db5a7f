"""The one decoder for users' images."""

from pathlib import Path

import cv2
import numpy as np

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Image


def decode_image(data: bytes, name: str) -> Image:
    """RGB pixels as a viewer shows them. `name` is for the error."""
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if data else None
    if image is None:
        raise InputError(f"{name}: not a readable image.")
    return np.asarray(image, np.uint8)


def read_image(path: Path) -> Image:
    try:
        return decode_image(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
