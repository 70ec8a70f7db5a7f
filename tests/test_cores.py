import multiprocessing
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import cores


@given(st.lists(st.integers(), max_size=9))
def test_results_keep_their_order_even_when_work_is_nested(numbers):
    expected = [[n, n + 1, n + 2] for n in numbers]

    def three(number):
        return cores.each(lambda step: number + step, range(3))

    assert cores.each(three, numbers) == expected
    assert [future.result() for future in cores.ahead(three, numbers)] == expected


def test_an_item_that_would_run_alone_stays_with_the_caller(monkeypatch):
    monkeypatch.setattr(cores, "WORKERS", 2)
    assert cores.each(lambda _: cores.in_worker(), range(3)) == [True, True, False]


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cores.each(lambda number: 1 / number, [1, 0, 2, 3])


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_gets_workers_of_its_own():
    program = """
import multiprocessing
from dscnn_tf import cores
def work(): return cores.each(abs, [-1, -2, -3, -4])
work()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(60))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[1, 2, 3, 4]\n"


def test_a_thread_that_outlives_the_main_one_still_gets_its_poses(person, tmp_path):
    program = f"""
import threading, numpy as np
from fractions import Fraction
from pathlib import Path
from dscnn_tf import Predictor
from dscnn_tf.media.images import read_image
from dscnn_tf.media.video import VideoWriter
image, clip = read_image(Path({str(person.path)!r})), Path({str(tmp_path / "clip.mp4")!r})
with VideoWriter(clip, Fraction(10)) as writer:
    for frame in range(4):
        writer.write(image, frame / 10)
predictor = Predictor.load()
def later():
    threading.main_thread().join()
    poses = predictor(image, detections=[{list(map(float, person.box))}] * 4)
    print(len(poses), len(list(predictor.stream(clip))))
threading.Thread(target=later).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4 4\n"
