"""The page in Chromium, with a clip as its camera."""

import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from dscnn_tf.media.drawing import LEFT, RIGHT
from tests.prediction.fakes import RED, film, joints_of, scene
from tests.serving.servers import running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
playwright = pytest.importorskip("playwright.sync_api")

OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
BOX = [200, 40, 360, 440]
COLOUR_AT = """([x, y]) => {
    const canvas = document.querySelector("canvas");
    return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
}"""
STALL = """() => document.querySelector("video").addEventListener("playing", () => {
    for (const end = performance.now() + 350; performance.now() < end; );  // So that frames are skipped.
})"""
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    clip = tmp_path_factory.mktemp("camera") / "clip.mjpeg"
    with clip.open("wb") as file:
        for lower in range(0, 24, 8):  # The person stretches, and their hands stay where they are.
            PIL.Image.fromarray(scene({RED: np.add(BOX, [0, -lower, 0, lower])}, 480, 640)).save(
                file, "JPEG", quality=95
            )
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"]
    with running(max_bytes=10**6, max_pixels=10**7) as client, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *OFFLINE, *camera])
        page = browser.new_page(base_url=str(client.base_url), permissions=["camera"])
        playwright.expect.set_options(timeout=60_000)
        yield page
        browser.close()


@pytest.fixture
def page(tab):
    """The page, newly loaded. No script of it may fail."""
    failures = []
    tab.on("pageerror", lambda error: failures.append(error))
    tab.goto("/")
    yield tab
    assert not failures


def wait_for(page, text, selector="#status"):
    playwright.expect(page.locator(selector)).to_contain_text(text)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    lines = Path(download.value.path()).read_text().splitlines()
    return download.value.suggested_filename, [json.loads(line) for line in lines]


def assert_hands_are_drawn(page, box, size):
    for point, colour in zip(joints_of(box)[1:3], (LEFT, RIGHT), strict=True):
        assert page.evaluate(COLOUR_AT, (point / size).tolist())[:3] == pytest.approx(colour, abs=40)


def joints(result):
    (person,) = result["people"]
    return np.array(list(person["joints"].values()))[:, :2]


def test_the_camera_gives_live_poses_that_can_be_saved(page):
    page.click("#camera")
    for _ in range(12):
        page.wait_for_event("requestfinished", lambda request: "time=" in request.url)
    wait_for(page, "1 person", "#figures")
    assert_hands_are_drawn(page, BOX, (640, 480))
    camera = page.evaluate_handle("document.querySelector('video').srcObject")
    page.click("#stop")
    wait_for(page, "stopped after")
    assert not camera.evaluate("camera => camera.active")

    page.click("#camera")  # Playwright says no to the question whether to discard the results.
    name, results = saved(page)
    times = [result["time"] for result in results]
    assert (name, times[0]) == ("camera.jsonl", 0)
    assert len(times) >= 4 and min(np.diff(times)) > 0
    for result in results:
        assert result["people"][0]["track"] == 1
        assert joints(result)[1:3] == pytest.approx(joints_of(BOX)[1:3], abs=3)
    assert np.ptp([joints(result)[0, 1] for result in results]) > 4


def test_a_busy_server_is_asked_again(page, tmp_path):
    page.route("**/predict?*", lambda route: route.fulfill(status=503), times=1)
    PIL.Image.fromarray(scene({RED: BOX}, 480, 640)).save(tmp_path / "a.png")
    page.set_input_files("input", tmp_path / "a.png")
    wait_for(page, "a.png: 1 pose.")


def test_a_dropped_video_is_saved_whole_in_its_own_times_and_pixels(page, tmp_path):
    def box(time):
        return [200 + 200 * time, 20, 360 + 200 * time, 340]

    clip = film(tmp_path / "walk.mp4", [scene({RED: box(n / 10)}, 360, 1600) for n in range(12)])
    page.evaluate(STALL)
    page.evaluate(DROP, [clip.name, list(clip.read_bytes())])
    wait_for(page, "Play it")
    name, results = saved(page)
    assert (name, [result["time"] for result in results]) == ("walk.jsonl", [n / 10 for n in range(12)])
    assert [result["frame"] for result in results] == list(range(12))
    for result in results:
        assert joints(result) == pytest.approx(joints_of(box(result["time"])), abs=5)


def test_a_photo_is_drawn_upright_and_its_name_stays_text(page, tmp_path):
    exif, path = PIL.Image.Exif(), tmp_path / "<b>turned.jpg"
    exif[PIL.ExifTags.Base.Orientation] = 6
    PIL.Image.fromarray(np.rot90(scene({RED: BOX}, 480, 640))).save(path, exif=exif, quality=95)
    page.set_input_files("input", path)
    wait_for(page, "<b>turned.jpg: 1 pose.")
    assert_hands_are_drawn(page, BOX, (640, 480))
    assert joints(saved(page)[1][0]) == pytest.approx(joints_of(BOX), abs=3)


def test_a_photo_that_browsers_cannot_open_is_drawn_by_the_server(page, tmp_path):
    PIL.Image.fromarray(scene({RED: BOX}, 480, 640)).save(tmp_path / "scan.tiff")
    page.set_input_files("input", tmp_path / "scan.tiff")
    wait_for(page, "scan.tiff: 1 pose.")
    assert page.evaluate(COLOUR_AT, [0.35, 0.2])[:3] == pytest.approx([255, 0, 0], abs=10)


@pytest.mark.parametrize(("name", "cause"), [("a.jpg", "not a readable image"), ("a.mp4", "cannot play it")])
def test_a_bad_file_is_named_with_its_cause(page, name, cause):
    page.evaluate(DROP, [name, list(b"junk")])
    wait_for(page, cause, "#status.failed")
    assert page.is_disabled("#save")
