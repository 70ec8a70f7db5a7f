"""Videos sent frame by frame."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dscnn_tf import Predictor
from tests.prediction.fakes import BLUE, RED, Detector, Model, scene
from tests.serving.servers import PHOTO, HeldDetector, png, running, wait_until


def opened(client):
    return f"/streams/{client.post('/streams').json()['stream']}"


def test_two_clients_in_turn_each_get_what_python_streams():
    times = [0.04 * n + 0.01 * (n % 3) for n in range(10)]
    clips = [
        [scene({RED: [20 + 2 * n, 10, 60 + 2 * n, 110]}) for n in range(10)],
        [scene({RED: [150 - n, 10, 190 - n, 110], BLUE: [10, 10, 50, 110]}) for n in range(10)],
    ]
    served, alone, answers = Detector(), Detector(), ([], [])
    with running(served) as client:
        paths = [opened(client), opened(client)]
        for index, time in enumerate(times):
            for path, clip, results in zip(paths, clips, answers, strict=True):
                query = {"time": time, "source": "frames"}
                results.append(client.post(path, params=query, content=png(clip[index])).json())
    for clip, results in zip(clips, answers, strict=True):
        expected = Predictor(Model(), alone).stream(zip(clip, times, strict=True))
        assert results == [result.to_dict() for result in expected]
    assert [[person["track"] for person in results[-1]["people"]] for results in answers] == [[1], [1, 2]]
    assert served.calls == alone.calls < 20


@pytest.mark.parametrize(
    ("query", "body", "cause"),
    [
        ("", PHOTO, "time: Field required"),
        ("time=nan", PHOTO, "time: "),
        ("time=1e200", PHOTO, "time: Input should be less"),
        ("time=1", PHOTO, "must be after the previous frame's, 1.0"),
        ("time=2&box=0,0,9,9", PHOTO, "box: no such parameter"),
        ("time=2", png(scene(height=50, width=60)), "is 60 x 50, but the earlier ones were 200 x 120"),
        ("time=2", b"junk", "not a readable image"),
    ],
    ids=["no time", "nan", "huge", "same time", "box", "size", "junk"],
)
def test_a_refused_frame_leaves_its_stream_as_it_was(client, query, body, cause):
    path = opened(client)
    client.post(f"{path}?time=1", content=PHOTO)
    refused = client.post(f"{path}?{query}", content=body)
    assert refused.status_code == 400
    assert cause in refused.json()["detail"]
    answer = client.post(f"{path}?time=1.1", content=PHOTO).json()
    assert (answer["frame"], answer["time"], answer["people"][0]["track"]) == (1, 1.1, 1)


def test_a_new_stream_takes_no_parameters(client):
    assert "smooth: no such parameter" in client.post("/streams?smooth=true").json()["detail"]


def test_the_longest_unused_stream_is_forgotten_and_its_client_is_told():
    with running(max_streams=2) as client:
        used, idle = opened(client), opened(client)
        client.post(f"{used}?time=0", content=PHOTO)
        paths = [used, idle, opened(client)]
        assert [client.post(f"{path}?time=1", content=PHOTO).status_code for path in paths] == [200, 404, 200]


def test_a_stream_takes_one_frame_at_a_time():
    detector = HeldDetector()
    with running(detector) as client, ThreadPoolExecutor() as pool:
        path = opened(client)
        first = pool.submit(client.post, f"{path}?time=0", content=PHOTO)
        wait_until(lambda: detector.entered)
        second = client.post(f"{path}?time=1", content=PHOTO)
        detector.released.set()
        assert [first.result().status_code, second.status_code] == [200, 409]
