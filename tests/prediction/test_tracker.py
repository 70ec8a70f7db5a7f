import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor
from dscnn_tf.geometry import squares
from dscnn_tf.prediction.files.snapshots import load_tracker, save_tracker
from dscnn_tf.prediction.tracking.appearance import Stillness, colours
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings
from tests.prediction import fakes
from tests.prediction.fakes import BLUE, GREEN, RED, Model, candidate, joints_of, scene


class Detector(fakes.Detector):
    interval = 0.1


class Flawed(Detector):
    """`change` takes the number of the run and the true boxes, and gives the boxes to report."""

    def __init__(self, change):
        super().__init__()
        self._change = change

    def __call__(self, image, quick=False):
        boxes = super().__call__(image)[0]
        boxes = np.array(self._change(self.calls, boxes), np.float32).reshape(-1, 4)
        return boxes, np.full(len(boxes), self.confidence)


class Credulous(Model):
    """It sees a faint pose even where nobody is."""

    def poses(self, image, boxes):
        joints, scores = super().poses(image, boxes)
        return joints, np.maximum(scores, 0.45)


def at(x):
    return [x, 30, x + 20, 90]


def follow(frames, detector=None, model=None, **options):
    tracker = Tracker(Predictor(model or Model(), detector or Detector()), TrackSettings(**options))
    return [tracker(scene(people), index / 10) for index, people in enumerate(frames)]


def numbers(results):
    return [[pose.track for pose in poses] for poses in results]


@settings(max_examples=15)
@given(st.integers(70, 110), st.integers(-3, 3))
def test_a_walker_is_followed_between_runs_of_the_detector(start, speed):
    frames, detector = [{RED: at(start + speed * index)} for index in range(20)], Detector()
    results = follow(frames, detector)
    assert numbers(results) == [[1]] * 20
    for (pose,), people in zip(results, frames, strict=True):
        assert pose.joints == pytest.approx(joints_of(people[RED]))
        assert pose.box == pytest.approx(people[RED], abs=0.1)
    assert detector.calls <= 4


def test_each_visitor_has_a_track_and_the_empty_room_none():
    frames = []
    for colour in (RED, RED, GREEN):
        frames += [{}] * 25 + [{colour: at(x)} for x in range(-18, 200, 5)]
    found = numbers(follow([*frames, *[{}] * 10]))
    assert not any(tracks for tracks, people in zip(found, frames, strict=False) if not people)
    for visit in range(3):
        assert found[69 * visit + 33 : 69 * visit + 64] == [[visit + 1]] * 31


def test_people_who_cross_keep_their_numbers():
    results = follow([{RED: at(10 + 4 * index), BLUE: at(170 - 4 * index)} for index in range(41)])
    assert {number for tracks in numbers(results) for number in tracks} == {1, 2}
    assert [(pose.track, round(pose.box[0])) for pose in results[-1]] == [(1, 170), (2, 10)]


@pytest.mark.parametrize(("hidden", "number"), [(8, 1), (30, 2)])
def test_a_track_outlasts_only_a_short_absence(hidden, number):
    found = numbers(follow([{RED: at(90)}] * 5 + [{}] * hidden + [{RED: at(90)}] * 10))
    assert found[5 : 5 + hidden] == [[]] * hidden
    assert found[-1] == [number]


def test_after_a_cut_someone_else_in_the_same_place_is_a_new_track():
    found = numbers(follow([{RED: at(90)}] * 10 + [{GREEN: at(90)}] * 10))
    assert [1] not in found[10:]
    assert found[-1] == [2]


def test_hair_at_the_frames_edge_and_the_body_that_follows_are_one_person():
    found = numbers(follow([{RED: [80, 112, 96, 120]}] + [{BLUE: [80, 40, 120, 120]}] * 9))
    assert (found[0], found[-1]) == ([1], [1])


def test_a_track_that_went_astray_is_found_again_where_it_was_detected():
    tracker = Tracker(Predictor(Model(), Detector()))
    for index, x in enumerate([10, 35, 70, 110, 150]):
        tracker(scene({RED: at(x)}), index / 10)
    assert tracker(scene(), 0.5) == []
    assert numbers([tracker(scene({RED: at(10)}), 0.7)]) == [[1]]


def test_a_doubtful_detection_keeps_a_track_but_starts_none():
    detector = Detector(0.6)
    tracker = Tracker(Predictor(Model(), detector), TrackSettings(detect_every=0))
    results = []
    for index, confidence in enumerate([0.6, 0.99, 0.6]):
        detector.confidence = confidence
        results.append(tracker(scene({RED: at(90)}), index / 10))
    assert numbers(results) == [[], [1], [1]]


def test_a_still_scene_is_seldom_searched():
    detector = Detector()
    assert numbers(follow([{}] * 100, detector)) == [[]] * 100
    assert detector.calls == 2


def test_given_boxes_and_whole_frames_are_fixed_tracks():
    detector = Detector()
    boxed = Tracker(Predictor(Model(), detector), boxes=[at(0), at(50)])
    whole = Tracker(Predictor(Model("frame")))
    assert numbers([boxed(scene(), 0), whole(scene(), 0)]) == [[1, 2], [1]]
    assert detector.calls == 0


def test_smoothing_steadies_a_person_at_rest():
    def jitter(smooth):
        results = follow([{RED: at(90)}] * 40, model=Model(jitter=0.4), smooth=smooth, detect_every=0)
        return np.abs(np.diff([pose.joints for (pose,) in results], axis=0)).mean()

    assert jitter(True) < 0.5 * jitter(False)


@given(st.floats(0.5, 3), st.floats(10, 2000), st.sampled_from([10, 30, 60]))
def test_smoothing_lags_little_at_any_scale_and_rate(speed, length, rate):
    smoother = Smoother(np.zeros((1, 2)), 0)
    for time in np.arange(1, 2 * rate + 1) / rate:
        smoothed = smoother(np.array([[speed * length * time, 0]]), length, time)
    assert -1e-9 < 2 * speed - smoothed[0, 0] / length < 0.02


@given(st.floats(0.2, 3), st.sampled_from([15, 30, 60]))
def test_smoothing_keeps_the_length_of_a_whirling_limb(turns, rate):
    def limb(time):
        return np.array([[0, 0], [np.cos(2 * np.pi * turns * time), np.sin(2 * np.pi * turns * time)]]) * 20

    smoother = Smoother(limb(0), 0)
    lengths = [math.dist(*smoother(limb(time), 100, time)) for time in np.arange(1, 2 * rate) / rate]
    assert min(lengths) > 0.98 * 20


def test_smoothing_does_not_fold_the_shoulders_up_when_their_sides_are_corrected():
    shoulders = np.array([[40.0, 20], [50, 20]])
    assert Smoother(shoulders, 0)(shoulders[::-1], 100, 1 / 60) == pytest.approx(shoulders[::-1])


def test_a_box_narrows_again_with_its_person():
    results = follow([{RED: [70, 30, 130, 90]}, {RED: at(90)}, {RED: at(90)}])
    assert results[-1][0].box[2] - results[-1][0].box[0] < 30


def test_a_sudden_dash_costs_no_frame_and_no_track():
    frames = [{RED: at(x)} for x in [20] * 4 + [65, 110, 155]]
    results = follow(frames)
    assert numbers(results) == [[1]] * 7
    assert results[-1][0]["head"][:2] == pytest.approx((165, 33), abs=3)


def test_someone_who_vanishes_in_mid_frame_may_come_back_further_away():
    found = numbers(follow([{RED: at(30)}] * 3 + [{}] * 4 + [{RED: at(130)}] * 7))
    assert found[-1] == [1]


def test_a_moment_of_glare_does_not_cost_a_person_their_usual_colours():
    def pose(x):
        return candidate(joints_of(at(x)), np.ones(4), at(x))

    usual, track = scene({RED: at(90)}), Track(scene({RED: at(90)}), pose(90), 0)
    track.anchor(np.full_like(usual, 255), pose(90), 0.1)
    assert track.mismatch(np.array(at(90)), colours(usual, np.array(at(90))), 0.2)[1] < 0.25


@pytest.mark.parametrize(("interval", "given", "runs"), [(0.1, None, 20), (0.6, None, 4), (0.1, 1, 2)])
def test_a_changing_scene_is_searched_at_the_detectors_own_interval(interval, given, runs):
    detector = Detector()
    detector.interval = interval
    tracker = Tracker(Predictor(Model(), detector), TrackSettings(detect_every=given))
    for index in range(20):
        image = scene()
        image[50:70, 10 * index : 10 * index + 10] = 0
        assert tracker(image, index / 10) == []
    assert detector.calls == runs


def test_someone_who_stands_still_is_read_once_unless_every_frame_is_asked_for():
    random = np.random.default_rng(0)
    frames = [
        scene({RED: at(90)}) // 8 * 7 + random.integers(0, 8, (120, 200, 3), np.uint8) for _ in range(40)
    ]
    for every, reads in ((None, 1), (0, 40)):
        model, detector = Model(), Detector()
        tracker = Tracker(Predictor(model, detector), TrackSettings(detect_every=every))
        assert numbers(tracker(image, index / 10) for index, image in enumerate(frames)) == [[1]] * 40
        assert (len(model.patches), detector.calls) == (reads, reads)


@pytest.mark.parametrize("contrast", [40, 120])
@pytest.mark.parametrize("part", [np.s_[100:500, 150:250], np.s_[300:320, 260:280]], ids=["body", "hand"])
def test_a_move_of_a_fiftieth_of_the_body_is_noticed_at_any_contrast(contrast, part):
    def picture(shift):
        image, moving = np.full((2, 600, 400, 3), 128, np.uint8)
        moving[part] = 128 - contrast
        return np.minimum(image, np.roll(moving, shift, axis=1))

    for start in range(0, 14, 2):
        stillness = Stillness(picture(start), np.array([140, 100, 290, 500]))
        assert stillness.holds(picture(start) + 3)
        assert not stillness.holds(picture(start + 9))


def test_someone_who_creeps_gets_no_stale_pose():
    frames = [{RED: at(90 + index // 4)} for index in range(40)]
    for (pose,), people in zip(follow(frames), frames, strict=True):
        assert pose.joints == pytest.approx(joints_of(people[RED]), abs=0.1)


def test_a_false_box_leaves_no_track_and_uses_no_number():
    detector = Flawed(lambda run, boxes: [*boxes, at(150)] if run in (3, 6) else boxes)
    frames = [{RED: at(10)}] * 8 + [{RED: at(10), BLUE: at(80)}]
    assert numbers(follow(frames, detector, Credulous(), detect_every=0)) == [[1]] * 8 + [[1, 2]]


def test_a_faint_pose_that_is_detected_again_and_again_gets_a_track():
    detector = Flawed(lambda run, boxes: [at(150)] * (run > 1))
    assert numbers(follow([{}] * 5, detector, Credulous(), detect_every=0)) == [[], [], [], [1], [1]]


def test_a_clear_pose_outlasts_the_detectors_misses_but_a_faint_one_does_not():
    def detector():
        return Flawed(lambda run, boxes: [at(90)] * (run <= 6))

    clear = follow([{RED: at(90 + index)} for index in range(12)], detector(), detect_every=0)
    assert numbers(clear) == [[1]] * 12
    assert numbers(follow([{}] * 12, detector(), Credulous(), detect_every=0)) == [[1]] * 8 + [[]] * 4


def test_a_second_box_on_one_person_starts_no_track():
    detector = Flawed(lambda run, boxes: [*boxes, boxes[0] + [-15, -15, 15, 15]])
    assert (
        numbers(follow([{RED: at(90 + index)} for index in range(8)], detector, detect_every=0)) == [[1]] * 8
    )


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_two_alike_subjects_who_touch_keep_their_numbers_though_model_and_detector_err(seed):
    random, now = np.random.default_rng(seed), []

    class Confused(Model):
        """Now and then it reads the neighbour."""

        def detected(self, image, boxes, margin):
            nearest = [np.abs(np.array(now) - box).sum(axis=-1).argmin() for box in boxes]
            places = [
                joints_of(now[int(each != (len(seen) > 1 and random.random() < 0.1))]) for each in nearest
            ]
            return [fakes._estimate(joints, np.full(4, 0.8)) for joints in places]

    def find(image):
        return (now + random.normal(0, 1.5, (2, 4)))[random.random(2) > 0.1]

    tracker, seen = Tracker(Predictor(Confused(), find), TrackSettings(detect_every=0.1)), set()
    for index in range(60):
        turn = (20 + 8 * np.cos(index / 5) ** 2) * np.array([np.cos(index / 12), np.sin(index / 12)])
        now[:] = [squares(np.array([100, 60]) + sign * turn, 50) for sign in (1, -1)]
        for pose in tracker(np.minimum(*(scene({RED: box}) for box in now)), index / 25):
            seen.add((pose.track, np.argmin([np.abs(joints_of(box) - pose.joints).sum() for box in now])))
    assert len(seen) == len(dict(seen)) == len({subject for _, subject in seen}) == 2


def test_in_a_closed_arena_the_lost_get_their_numbers_back_and_nobody_is_added():
    both, apart = {RED: at(10), BLUE: at(60)}, {RED: at(10), BLUE: at(175)}
    frames = [both] * 3 + [{RED: at(10)}] * 30 + [apart] * 3 + [apart | {GREEN: at(90)}] * 3
    results = follow(frames, subjects=2, detect_every=0)
    assert numbers(results) == [[1, 2]] * 3 + [[1]] * 30 + [[1, 2]] * 6
    assert [pose.box[0] for pose in results[-1]] == [10, 175]
    assert numbers(follow(frames, detect_every=0))[-1] == [1, 3, 4]
    assert numbers(follow([{}] * 3, subjects=2)) == [[]] * 3


def test_more_given_boxes_than_subjects_are_refused():
    with pytest.raises(InputError, match="--subjects=1: a frame is given 2 boxes"):
        Tracker(Predictor(Model()), TrackSettings(subjects=1))(scene(), 0, detections=[at(0), at(50)])


def test_a_tracker_does_not_grow_with_the_people_who_have_left():
    tracker = Tracker(Predictor(Model(), Detector()), TrackSettings(smooth=True))
    held = []
    for time in range(0, 200, 5):
        tracker(scene({} if time % 15 else {RED: at(90)}), time)
        held.append(len(save_tracker(tracker)))
    assert held[-1] <= held[3] + 200


def test_a_saved_tracker_goes_on_as_the_original_does():
    predictor = Predictor(Model(), Detector())
    whole, resumed = (Tracker(predictor, TrackSettings(smooth=True)) for _ in range(2))
    for index in range(30):
        image = scene({RED: at(10 + 6 * index), BLUE: at(110)})
        first, second = ([pose.to_dict() for pose in each(image, index / 10)] for each in (whole, resumed))
        assert first == second
        resumed = load_tracker(save_tracker(resumed), predictor)


def counts(images, rate=30):
    tracker = Tracker(Predictor(Model(), Detector()))
    return [len(tracker(image, index / rate)) for index, image in enumerate(images)]


def test_a_still_person_at_the_edge_is_soon_found_again():
    person = scene({RED: [0, 10, 60, 120]})
    assert counts([person] * 15 + [scene()] + [person] * 20)[19:] == [1] * 17


def test_a_visitor_to_a_dim_room_is_found():
    images = np.full((16, 120, 200, 3), 190, np.uint8)
    for index in range(4, 16):
        images[index, 30:90, 40 + index : 60 + index, RED] = 204
    assert counts(images)[9:] == [1] * 7


def test_a_person_is_followed_when_the_frames_grow():
    larger = [scene({RED: at(150 + 2 * index)}, 240, 400) for index in range(60)]
    assert counts([scene({RED: at(150)})] * 5 + larger, 60) == [1] * 65


def test_a_frame_at_the_last_ones_time_is_not_smoothed_away():
    tracker = Tracker(Predictor(Model(), Detector()), TrackSettings(smooth=True, keep_sides=False))
    poses = [tracker(scene({RED: at(x)}), 0)[0] for x in (50, 55)]
    assert poses[1].joints == pytest.approx(joints_of(at(55)))


def test_a_tracker_takes_opencvs_frames():
    seen, image = [], scene({RED: at(50)})
    Tracker(Predictor(Model(), lambda pixels: seen.append(pixels) or []))(image[..., ::-1], 0, bgr=True)
    assert (seen[0] == image).all()


def test_ever_weaker_poses_do_not_lower_the_bar_for_keeping_a_track():
    def pose(score):
        return candidate(joints_of(at(50)), np.full(4, score), at(50))

    track = Track(scene(), pose(0.9), 0)
    track.anchor(scene(), pose(0.47), 0.1)
    assert track.faded(pose(0.4))
    assert not track.faded(pose(0.5))


def test_a_weak_pose_of_the_whole_room_or_after_an_exit_keeps_no_track():
    def pose(box, score=0.6):
        return candidate(joints_of(box), np.full(4, score), box)

    inside, leaving = (Track(scene(), pose(at(x), 0.9), 0) for x in (50, 180))
    inside.lost = leaving.lost = True
    assert inside.may_be(pose(at(55)))
    assert not inside.may_be(pose([0, 0, 200, 120]))
    assert not leaving.may_be(pose(at(175)))
