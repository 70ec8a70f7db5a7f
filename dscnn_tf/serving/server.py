"""Running the application on a port."""

import os
import socket
import sys

import numpy as np
import uvicorn

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import whole_image
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.tracking.tracker import TrackSettings
from dscnn_tf.serving.app import create_app
from dscnn_tf.serving.settings import ServeSettings


def listen(settings: ServeSettings) -> socket.socket:
    """Takes the port. Doing so first tells of a busy one before the models load."""
    require(settings.host, "--host is empty. Name an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {settings.host}:{settings.port}: {cause}. Pass another --host or --port."
        ) from error
    # Each connection inherits this. Without it, an answer's body waits some 40 ms for the client to
    # acknowledge its headers (Nagle's algorithm), and asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    predictor: Predictor, settings: ServeSettings, tracking: TrackSettings, listener: socket.socket
) -> None:
    """Runs the detector and the model once, so that a missing one stops the start, then answers requests."""
    blank = np.zeros((64, 64, 3), np.uint8)
    predictor(blank)
    predictor(blank, [whole_image(blank)])
    host, port = listener.getsockname()[:2]
    print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(create_app(predictor, settings, tracking), log_level="warning")).run(
        [listener]
    )
