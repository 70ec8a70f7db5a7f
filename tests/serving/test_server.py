"""Answers and refusals for single photos."""

import base64
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor, Result, TrackSettings
from dscnn_tf.media.drawing import LEFT, RIGHT
from dscnn_tf.media.images import decode_image
from dscnn_tf.prediction.detection.detector import LazyDetr
from dscnn_tf.serving.schema import Prediction
from dscnn_tf.serving.server import listen, serve
from dscnn_tf.serving.settings import ServeSettings
from dscnn_tf.skeleton import Skeleton
from tests.prediction.fakes import RED, SKELETON, Detector, Model, scene
from tests.serving.servers import IMAGE, PHOTO, png, running

FORM = {"Content-Type": "multipart/form-data; boundary=edge"}
PART = b'--edge\r\nContent-Disposition: form-data; name="a"; filename="a.png"\r\n\r\n'


def in_python(name="upload", **boxes):
    return Result(name, SKELETON, Predictor(Model(), Detector())(IMAGE, **boxes)).to_dict()


@given(st.text(max_size=20))
def test_the_answer_is_the_object_that_predict_prints(client, name):
    assert client.post("/predict", params={"source": name}, content=PHOTO).json() == in_python(name)


@pytest.mark.parametrize("field", ["image", "file"])
def test_a_form_gives_the_same_answer_under_its_files_name(client, field):
    files = {field: ("été 1.png", PHOTO)}
    assert client.post("/predict", files=files).json() == in_python("été 1.png")
    assert client.post("/predict?source=mine", files=files).json() == in_python("mine")


def test_curls_default_content_type_is_not_taken_for_a_form(client):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/predict", content=PHOTO, headers=headers).json() == in_python()


def test_boxes_and_an_overlay_on_request(client):
    answer = client.post("/predict?box=0,0,80,120&box=100,0,200,120&overlay=true", content=PHOTO).json()
    assert [person["box"] for person in answer["people"]] == [[0, 0, 80, 120], [100, 0, 200, 120]]
    overlay = decode_image(base64.b64decode(answer["overlay"].split(",")[1]), "overlay")
    assert abs(overlay[60, 24].astype(int) - IMAGE[60, 24]).max() > 60


def test_detections_are_tight_boxes_as_in_python(client):
    answer = client.post("/predict?detections=25,15,55,100", content=PHOTO).json()
    assert answer == in_python(detections=[[25, 15, 55, 100]]) != in_python(boxes=[[25, 15, 55, 100]])


def test_each_box_is_read_alone(client):
    query = "detections=20,10,60,110,0.25&detections=20,10,60,110"
    unsure, sure = client.post(f"/predict?{query}", content=PHOTO).json()["people"]
    assert unsure["score"] == pytest.approx(sure["score"] / 2, abs=1e-3)
    refused = client.post("/predict?box=0,0,50,50&box=.1,.1,.5,.5", content=PHOTO)
    assert "shares of the image" in refused.json()["detail"]


def test_angles_on_request_and_the_description_has_every_field():
    arm = Skeleton(("left_shoulder", "left_elbow", "right_elbow", "left_wrist"))
    with running(predictor=Predictor(Model(skeleton=arm), Detector())) as client:
        path = f"/streams/{client.post('/streams').json()['stream']}?time=0&overlay=true&"
        answers = [client.post(f"{url}angles=true", content=PHOTO).json() for url in ("/predict?", path)]
    for answer in answers:
        assert answer["people"][0]["angles"] == {"left_elbow": 140.9}  # Twice atan(45 / 16).
        assert Prediction(**answer).model_dump(mode="json", exclude_unset=True) == answer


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
        ({"files": {"a": bytes(10_001)}}, 413, "limit of 10,000 bytes"),
        ({"files": {"a": png(scene(height=400, width=400))}}, 413, "limit of 100,000 pixels"),
        ({"files": {"a": PHOTO, "b": PHOTO}}, 400, "several files"),
        ({"files": {"a": PHOTO}, "data": {"box": "0,0,9,9"}}, 400, "field `box` is not a file"),
        ({"content": PART + PHOTO, "headers": FORM}, 400, "no whole file"),
        ({"content": PHOTO, "headers": FORM}, 400, "not a readable form"),
        ({"content": PHOTO, "headers": {"Content-Type": "multipart/form-data"}}, 400, "not a readable form"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause_and_the_server_lives_on(client, request_, status, cause):
    response = client.post("/predict", **request_)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert client.post("/predict", content=PHOTO).status_code == 200


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("box=5,5,1,1", "x0 < x1"),
        ("box=", "four numbers"),
        ("box=0.1,0.1,0.3,0.9", "shares of the image"),
        ("box=0,0,1,1", "shares of the image"),
        ("detections=0.1,0.1,0.3,0.9", "shares of the image"),
        ("box=0,0,9,9&" * 101, "limit of 100"),
        ("detections=0,0,9,9&" * 101, "limit of 100"),
        ("box=0,0,9,9&detections=0,0,9,9", "only one"),
        ("overlay=maybe", "overlay: "),
        ("boxes=0,0,9,9", "boxes: no such parameter. This route takes source, angles, overlay, box, "),
        ("Overlay=true", "Overlay: no such parameter"),
        ("min_score", "min_score: no such parameter"),
        ("time=0", "time: no such parameter"),
        ("overlay=true&overlay=false", "overlay: is given more than once"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_query_is_refused_with_its_cause(client, query, cause):
    response = client.post(f"/predict?{query}", content=PHOTO)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_health_openapi_and_the_page(client):
    health = client.get("/health").json()
    assert (health["joints"], health["max_bytes"]) == (list(SKELETON.joints), 10_000)
    assert health["limbs"] == [["head", "foot"], ["left_hand", "right_hand"]]
    assert [health["colours"][joint] for joint in ("left_hand", "right_hand")] == [list(LEFT), list(RIGHT)]
    assert client.get("/health?joints=coco").status_code == 400
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/streams", "/streams/{stream}", "/health"}
    page = client.get("/")
    assert 'type="file"' in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/page/other.js").status_code == 404


def test_a_kept_connection_has_nagles_delay_off(client):
    client.get("/health")
    sockets = [link.transport.get_extra_info("socket") for link in list(client.state.connections)]
    assert {bool(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)) for each in sockets} == {True}


def test_the_default_address_is_loopback_and_a_busy_port_is_named():
    with listen(ServeSettings(port=0)) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{port}: Address already in use"):
            listen(ServeSettings(port=port))


def test_a_missing_detector_stops_the_start():
    with socket.socket() as listener, pytest.raises(InputError, match="--detector=auto"):
        serve(Predictor(Model(), LazyDetr("./nowhere")), ServeSettings(), TrackSettings(), listener)
