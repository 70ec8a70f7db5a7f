"""The application under uvicorn, on a free loopback port."""

import contextlib
import http.client
import io
import threading
import time

import httpx
import PIL.Image
import uvicorn

from dscnn_tf import Predictor
from dscnn_tf.serving.app import create_app
from dscnn_tf.serving.server import listen
from dscnn_tf.serving.settings import ServeSettings
from tests.prediction.fakes import RED, Detector, Model, scene


def png(image):
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


IMAGE = scene({RED: [20, 10, 60, 110]})
PHOTO = png(IMAGE)


@contextlib.contextmanager
def running(detector=None, predictor=None, **options):
    """A client of a new server. `client.state` holds uvicorn's connections and its tasks, one a request."""
    settings = ServeSettings(**{"port": 0, "max_bytes": 10_000, "max_pixels": 100_000} | options)
    app = create_app(predictor or Predictor(Model(), detector or Detector()), settings)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with listen(settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.state = server.server_state
                yield client
        finally:
            server.should_exit = True
            thread.join()


def begin(client, length, sent=b""):
    """An open connection on which a request has announced `length` bytes, and sent some or all of them."""
    link = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)
    link.request("GET", "/health")  # By its answer, the server has accepted the connection.
    link.getresponse().read()
    link.request("POST", "/predict", sent, {"Content-Length": str(length)})
    client.get("/health")  # By its answer, the server has read what was sent before it.
    return contextlib.closing(link)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("The server did not get there.")


class HeldDetector(Detector):
    """Keeps each call waiting until it is released."""

    def __init__(self):
        super().__init__()
        self.entered, self.released = [], threading.Event()

    def __call__(self, image, quick=False):
        self.entered.append(image)
        self.released.wait(60)
        return super().__call__(image, quick)
