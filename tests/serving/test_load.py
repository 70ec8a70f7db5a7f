"""Slow clients, clients that leave, and a full server."""

import contextlib
import json
import select
from concurrent.futures import ThreadPoolExecutor

from dscnn_tf.serving import uploads
from dscnn_tf.serving.workers import WORKERS
from tests.serving.servers import PHOTO, HeldDetector, begin, running, wait_until

DROPPED = (408, "request body: stalled while other uploads needed its room.")


def refusal(link):
    response = link.getresponse()
    return response.status, json.load(response)["detail"]


def stall(stack, client, count, sent):
    """Uploads of 10,000 bytes that stop after `sent`. After each, another client is served."""
    links = []
    for _ in range(count):
        links.append(stack.enter_context(begin(client, 10_000, bytes(sent))))
        assert client.post("/predict", content=PHOTO).status_code == 200
    return links


def answered(links):
    return [bool(select.select([link.sock], [], [], 0)[0]) for link in links]


def test_a_large_upload_is_refused_before_it_is_sent(client):
    with begin(client, 10**10) as link:
        assert refusal(link) == (413, "request body: is over the limit of 10,000 bytes.")


def test_a_stalled_upload_is_given_up_in_time():
    with running(upload_seconds=0.1) as client, begin(client, 100) as link:
        assert refusal(link) == (408, "request body: did not arrive within 0.1 s.")


def test_stalled_uploads_take_nobodys_place_and_may_go_on():
    with running(max_requests=1) as client, contextlib.ExitStack() as stack:
        slow = stack.enter_context(begin(client, len(PHOTO), PHOTO[:50]))
        assert not any(answered(stall(stack, client, 8, sent=100)))
        slow.send(PHOTO[50:])
        assert len(json.load(slow.getresponse())["people"]) == 1


def test_stalled_uploads_hold_bounded_memory_and_the_longest_silent_goes_first():
    with running(max_requests=2) as client, contextlib.ExitStack() as stack:  # Room for 20,000 bytes.
        first, second = stall(stack, client, 2, sent=9000)
        first.send(b"more")
        client.get("/health")
        (third,) = stall(stack, client, 1, sent=9000)
        assert refusal(second) == DROPPED
        assert answered([first, third]) == [False, False]


def test_stalled_uploads_hold_a_bounded_number_of_sockets(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOADS", 3)
    with running() as client, contextlib.ExitStack() as stack:
        links = stall(stack, client, 5, sent=0)
        assert [refusal(link) for link in links[:3]] == [DROPPED] * 3
        wait_until(lambda: len(client.state.connections) == 3)  # The last two, and the client's own.


def test_a_client_that_leaves_gives_up_its_place_and_its_work_is_never_done():
    detector = HeldDetector()
    with running(detector, max_requests=WORKERS + 1) as client, ThreadPoolExecutor() as pool:
        busy = [pool.submit(client.post, "/predict", content=PHOTO) for _ in range(WORKERS)]
        wait_until(lambda: len(detector.entered) == WORKERS)
        try:
            for _ in range(3):
                with begin(client, len(PHOTO), PHOTO):
                    wait_until(lambda: client.post("/predict", content=b"junk").status_code == 503)
                wait_until(lambda: len(client.state.tasks) == WORKERS)
        finally:
            detector.released.set()
        assert [request.result().status_code for request in busy] == [200] * WORKERS
        assert client.post("/predict", content=PHOTO).status_code == 200
    assert len(detector.entered) == WORKERS + 1


def test_a_full_server_says_so_and_still_reports_its_health():
    detector = HeldDetector()
    with running(detector, max_requests=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/predict", content=PHOTO)
        wait_until(lambda: detector.entered)
        second, health = client.post("/predict", content=PHOTO), client.get("/health")
        detector.released.set()
        assert [first.result().status_code, second.status_code, health.status_code] == [200, 503, 200]
        assert second.headers["retry-after"] == "1"
