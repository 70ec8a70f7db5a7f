import collections
import itertools

import numpy as np
import pytest

from dscnn_tf import InputError, Predictor
from dscnn_tf.prediction import stream
from tests.prediction.fakes import BLUE, RED, Detector, Model, film, joints_of, scene

WALK = [[20 + 2 * index, 30, 40 + 2 * index, 90] for index in range(6)]
FRAMES = [scene({RED: box}) for box in WALK]


@pytest.fixture
def predictor():
    return Predictor(Model(), Detector())


def test_a_file_gives_each_frame_with_its_time_image_and_poses(predictor, tmp_path):
    results = list(predictor.stream(film(tmp_path / "a.mp4", FRAMES)))
    for index, (result, box) in enumerate(zip(results, WALK, strict=True)):
        assert (result.frame, result.to_dict()["time"], result.poses[0].track) == (index, index / 10, 1)
        assert result.poses[0].joints == pytest.approx(joints_of(box), abs=1.5)
        assert result.image[60, box[0] + 10, RED] > 200


def test_frames_are_timed_by_their_own_times_a_rate_or_their_arrival(predictor, monkeypatch):
    def times(frames, **options):
        return [result.time for result in itertools.islice(predictor.stream(frames, **options), 3)]

    assert times(zip(FRAMES, [5, 5.1, 5.4], strict=False)) == [5, 5.1, 5.4]
    assert times(iter(FRAMES), fps=4) == [0, 0.25, 0.5]
    assert times(FRAMES) == times(np.array(FRAMES)) == [0, 1 / 30, 2 / 30]
    monkeypatch.setattr(stream, "perf_counter", iter([100, 100.5, 102]).__next__)
    assert times(itertools.cycle(FRAMES)) == [0, 0.5, 2]


def test_opencvs_frames_come_back_as_they_went_in():
    seen = []
    predictor = Predictor(Model(), lambda image: seen.append(image) or [])
    (result,) = predictor.stream([FRAMES[0][..., ::-1]], bgr=True)
    assert (seen[0] == FRAMES[0]).all()
    assert (result.image == FRAMES[0][..., ::-1]).all()


@pytest.mark.parametrize("kind", ["boxes", "detections"])
def test_each_frames_own_boxes_get_a_pose_each_in_order_and_keep_their_tracks(predictor, kind):
    red, blue, empty = WALK[0], [150, 30, 170, 90], [90, 0, 100, 20]
    given = {0: [red, blue], 1: [blue, empty, red], 3: [blue]}
    results = list(predictor.stream([scene({RED: red, BLUE: blue})] * 4, **{kind: given}))
    assert [[pose.track for pose in result.poses] for result in results] == [[1, 2], [2, 3, 1], [], [2]]
    assert [pose.box.tolist() for pose in results[1].poses] == given[1]
    assert predictor.detector.calls == 0


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (FRAMES[0], {}, "an iterable of frames"),
        (3, {}, "an iterable of frames"),
        (FRAMES, {"fps": 0}, "fps=0"),
        ("a.mp4", {"fps": 30}, "its own times"),
        ("nowhere.mp4", {}, "nowhere.mp4: "),
        ([(FRAMES[0], 1), (FRAMES[1], 0)], {}, "no earlier"),
        ([(FRAMES[0], np.nan)], {}, "time=nan"),
        ([(FRAMES[0], 0)] * 10, {}, "Give each its own"),
        (FRAMES, {"nokeep_sides": True}, "They are .*keep_sides"),
        ([None], {}, "not NoneType"),
    ],
)
def test_bad_sources_are_refused(predictor, source, options, message):
    with pytest.raises(InputError, match=message):
        list(predictor.stream(source, **options))


def test_a_named_pair_is_a_pair(predictor):
    shot = collections.namedtuple("Shot", "image time")(FRAMES[0][..., ::-1], 2.5)
    (result,) = predictor.stream([shot], bgr=True)
    assert (result.frame, result.time) == (0, 2.5)


def test_results_share_no_memory_with_the_camera_or_the_tracker(predictor):
    def camera(buffer):
        for frame in (FRAMES[0], FRAMES[0], FRAMES[5]):
            buffer[:] = frame
            yield buffer

    results, boxes = [], []
    for result in predictor.stream(camera(scene()), fps=10):
        results.append(result)
        boxes.append(result.poses[0].box.tolist())
        result.poses[0].box[:] *= 2
    assert boxes[:2] == [WALK[0]] * 2
    assert (results[0].image == FRAMES[0]).all()


def test_a_video_or_a_photo_in_the_wrong_call_names_the_right_one(predictor, person, tmp_path):
    with pytest.raises(InputError, match=r"is a video\. Pass it to `predictor\.stream`"):
        predictor(film(tmp_path / "a.MP4", FRAMES))
    with pytest.raises(InputError, match=r"is a photo\. Call the predictor"):
        next(predictor.stream(person.path))
