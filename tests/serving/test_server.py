"""The application under uvicorn, on a free loopback port."""

import base64
import contextlib
import http.client
import io
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import PIL.Image
import pytest
import uvicorn
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor
from dscnn_tf.media.images import decode_image
from dscnn_tf.prediction.detection.detector import LazyDetr
from dscnn_tf.prediction.results import Result
from dscnn_tf.serving.app import create_app
from dscnn_tf.serving.server import listen, serve
from dscnn_tf.serving.settings import ServeSettings
from tests.prediction.fakes import RED, SKELETON, Detector, Model, scene


def png(image):
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


IMAGE = scene({RED: [20, 10, 60, 110]})
PHOTO = png(IMAGE)


@contextlib.contextmanager
def running(detector=None, **options):
    settings = ServeSettings(port=0, max_bytes=10_000, max_pixels=100_000, **options)
    app = create_app(Predictor(Model(), detector or Detector()), settings)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with listen(settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def client():
    with running() as client:
        yield client


def announce(client, length):
    """The status and cause for a request whose body never comes."""
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)
    ) as link:
        link.request("POST", "/predict", headers={"Content-Length": str(length)})
        response = link.getresponse()
        return response.status, json.load(response)["detail"]


@given(st.text(max_size=20))
def test_the_answer_is_the_object_that_predict_prints(client, name):
    expected = Result(name, SKELETON, Predictor(Model(), Detector())(IMAGE)).to_json()
    assert client.post("/predict", params={"source": name}, content=PHOTO).json() == expected


def test_boxes_and_an_overlay_on_request(client):
    answer = client.post("/predict?box=0,0,80,120&box=100,0,200,120&overlay=true", content=PHOTO).json()
    assert [person["box"] for person in answer["people"]] == [[0, 0, 80, 120], [100, 0, 200, 120]]
    overlay = decode_image(base64.b64decode(answer["overlay"].split(",")[1]), "overlay")
    assert overlay[60, 24, 2] > 150 > IMAGE[60, 24, 2]


def test_eight_clients_get_what_each_gets_alone(client):
    def ask(x):
        return client.post("/predict", content=png(scene({RED: [x, 10, x + 40, 110]}))).json()

    alone = [ask(x) for x in range(32)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(32))) == alone
    assert [answer["people"][0]["box"][0] for answer in alone] == list(range(32))


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"content": b""}, 400, "is empty"),
        ({"content": b"junk"}, 400, "not a readable image"),
        ({"content": PHOTO[:200]}, 400, "cut short"),
        ({"content": bytes(10_001)}, 413, "limit of 10,000 bytes"),
        ({"content": iter([bytes(6000)] * 2)}, 413, "limit of 10,000 bytes"),
        ({"content": png(scene(height=400, width=400))}, 413, "limit of 100,000 pixels"),
        ({"files": {"file": PHOTO}}, 415, "--data-binary"),
        ({"content": PHOTO, "params": {"box": "5,5,1,1"}}, 400, "x0 < x1"),
        ({"content": PHOTO, "params": {"box": ["0,0,9,9"] * 101}}, 400, "limit of 100"),
        ({"content": PHOTO, "params": {"overlay": "maybe"}}, 400, "overlay: "),
    ],
)
def test_a_refusal_names_its_cause_and_the_server_lives_on(client, request_, status, cause):
    response = client.post("/predict", **request_)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert client.post("/predict", content=PHOTO).status_code == 200


def test_a_large_upload_is_refused_before_it_is_sent(client):
    assert announce(client, 10**10) == (413, "request body: is over the limit of 10,000 bytes.")


def test_a_stalled_upload_gives_up_its_place():
    with running(upload_seconds=0.5, max_requests=1) as client:
        assert announce(client, 100) == (408, "request body: did not arrive within 0.5 s.")
        assert client.post("/predict", content=PHOTO).status_code == 200


def test_a_full_server_says_so_and_still_reports_its_health():
    entered, released = threading.Event(), threading.Event()

    def slow(image):
        entered.set()
        released.wait(60)
        return Detector()(image)

    with running(slow, max_requests=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/predict", content=PHOTO)
        entered.wait(60)
        second, health = client.post("/predict", content=PHOTO), client.get("/health")
        released.set()
        assert [first.result().status_code, second.status_code, health.status_code] == [200, 503, 200]
        assert second.headers["retry-after"] == "1"


def test_health_openapi_and_the_page(client):
    health = client.get("/health").json()
    assert (health["joints"], health["max_bytes"]) == (list(SKELETON.joints), 10_000)
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/health"}
    page = client.get("/")
    assert 'type="file"' in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_the_default_address_is_loopback_and_a_busy_port_is_named():
    with listen(ServeSettings(port=0)) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{port}: Address already in use"):
            listen(ServeSettings(port=port))


def test_a_missing_detector_stops_the_start():
    with socket.socket() as listener, pytest.raises(InputError, match="--detector=none"):
        serve(Predictor(Model(), LazyDetr("./nowhere")), ServeSettings(), listener)
