"""Running the application on a port."""

import os
import socket
import sys

import numpy as np
import uvicorn

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import whole_image
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.serving.app import create_app
from dscnn_tf.serving.settings import ServeSettings


def listen(settings: ServeSettings) -> socket.socket:
    """Takes the port. Doing so first tells of a busy one before the models load."""
    require(settings.host, "--host is empty. Name an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {settings.host}:{settings.port}: {cause}. Pass another --host or --port."
        ) from error


def serve(predictor: Predictor, settings: ServeSettings, listener: socket.socket) -> None:
    """Runs the detector and the model once, so that a missing one stops the start, then answers requests."""
    blank = np.zeros((64, 64, 3), np.uint8)
    predictor(blank)
    predictor(blank, [whole_image(blank)])
    host, port = listener.getsockname()[:2]
    print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(create_app(predictor, settings), log_level="warning")).run([listener])
