"""Measures what `dscnn serve` adds to a call in Python, and how many frames a second its page shows.

python -m pipelines.benchmarks.benchmark_server --video=clip.mp4 [--start=0] [--model=...] [--detector=...]

The clip, at 640 x 480, is Chromium's camera at 30 frames a second, and its first frame is the photo. Choose
`--start` so that somebody is in view. It needs the `test` extra, and Chromium on PATH.
"""

import contextlib
import http.client
import io
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import PIL.Image
import PIL.ImageOps
from absl import app, flags
from playwright.sync_api import sync_playwright

from dscnn_tf import Predictor
from dscnn_tf.media.video import open_video

VIDEO = flags.DEFINE_string("video", None, "A clip of people.", required=True)
START = flags.DEFINE_integer("start", 0, "The first frame to use.")
SECONDS = flags.DEFINE_float("seconds", 8, "How long each of the three measurements lasts.")
MODEL = flags.DEFINE_string("model", None, "As for dscnn serve.")
DETECTOR = flags.DEFINE_string("detector", "auto", "As for dscnn serve.")
SCREENSHOT = flags.DEFINE_string("screenshot", None, "A PNG file for a picture of the running page.")

_OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def camera_frames(count: int) -> list[bytes]:
    """Up to `count` frames of the clip, as JPEG files."""
    files = []
    with open_video(Path(VIDEO.value)) as video:
        for frame in itertools.islice(video, START.value, START.value + count):
            file = io.BytesIO()
            PIL.ImageOps.pad(PIL.Image.fromarray(frame.image), (640, 480)).save(file, "JPEG", quality=90)
            files.append(file.getvalue())
    return files


@contextlib.contextmanager
def server() -> Iterator[str]:
    """The address of a new `dscnn serve`."""
    command = [sys.executable, "-m", "dscnn_tf", "serve", "--port=0", f"--detector={DETECTOR.value}"]
    command += [f"--model={MODEL.value}"] if MODEL.value else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if line.startswith("Serving on "):
                    yield line.strip().partition("//")[2]
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            process.terminate()


def compare(address: str, predictor: Predictor, photo: bytes, box: list[float] | None) -> dict[str, float]:
    """Median times of a keep-alive request and of the same call in Python, which take turns."""
    path = f"/predict?detections={','.join(map(str, box))}" if box else "/predict"
    in_python, over_http = [], []
    predictor(photo)
    with contextlib.closing(http.client.HTTPConnection(address)) as link:
        end = time.perf_counter() + SECONDS.value
        while (start := time.perf_counter()) < end:
            poses = predictor(photo, detections=box and [box])
            middle = time.perf_counter()
            link.request("POST", path, photo)
            answer = link.getresponse().read()
            over_http.append(1000 * (time.perf_counter() - middle))
            in_python.append(1000 * (middle - start))
            if json.loads(answer).get("people") != [pose.to_dict() for pose in poses]:
                sys.exit(f"The server's answer differs from Python's: {answer[:200]!r}")
    return {
        "turns": len(in_python),
        "people": len(poses),
        "python_ms": round(statistics.median(in_python), 2),
        "http_ms": round(statistics.median(over_http), 2),
        "extra_ms": round(statistics.median(a - b for a, b in zip(over_http, in_python, strict=True)), 2),
    }


def page_rate(address: str, frames: list[bytes]) -> dict[str, float]:
    """Runs the page's camera, and counts the frames in the results that it saves."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        clip = Path(folder, "camera.mjpeg")
        clip.write_bytes(b"".join(frames))
        camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"]
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium") or sys.exit("Chromium is not on PATH."),
            args=["--disable-gpu", *_OFFLINE, *camera],
        )
        page = browser.new_page(permissions=["camera"])
        page.goto(f"http://{address}/")
        page.click("#camera")
        page.wait_for_selector("#save:enabled")
        page.wait_for_timeout(1000 * SECONDS.value)
        if SCREENSHOT.value:
            page.screenshot(path=SCREENSHOT.value)
        page.click("#stop")
        with page.expect_download() as download:
            page.click("#save")
        results = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    return {
        "frames": len(results),
        "people_a_frame": round(statistics.mean(len(result["people"]) for result in results), 2),
        "frames_a_second": round((len(results) - 1) / results[-1]["time"], 1),
        "longest_gap_ms": round(1000 * max(b["time"] - a["time"] for a, b in itertools.pairwise(results))),
    }


def main(argv: list[str]) -> None:
    frames = camera_frames(round(30 * (SECONDS.value + 1)))
    predictor = Predictor.load(MODEL.value, DETECTOR.value)
    poses = predictor(frames[0]) or sys.exit("Nobody is in the first frame. Pass another --start.")
    with server() as address:
        # The detector's own time can vary by more than the server adds, so a known box is measured too.
        for name, box in (("whole photo", None), ("known box", poses[0].box.tolist())):
            print(json.dumps({"measured": name, **compare(address, predictor, frames[0], box)}), flush=True)
        print(json.dumps({"measured": "page", **page_rate(address, frames)}))


if __name__ == "__main__":
    app.run(main)
