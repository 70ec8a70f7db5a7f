import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor
from dscnn_tf.prediction.tracking.appearance import colours
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.prediction.tracking.tracker import Tracker, TrackSettings
from tests.prediction.fakes import BLUE, GREEN, RED, Detector, Model, candidate, joints_of, scene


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
    assert detector.calls == 3


def test_given_boxes_and_whole_frames_are_fixed_tracks():
    detector = Detector()
    boxed = Tracker(Predictor(Model(), detector), boxes=[at(0), at(50)])
    whole = Tracker(Predictor(Model("frame"), detector))
    assert numbers([boxed(scene(), 0), whole(scene(), 0)]) == [[1, 2], [1]]
    assert detector.calls == 0


def test_smoothing_steadies_a_person_at_rest():
    def jitter(smooth):
        results = follow([{RED: at(90)}] * 40, model=Model(jitter=0.4), smooth=smooth)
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
    assert results[-1][0]["head"][:2] == pytest.approx((165, 33))


def test_someone_who_vanishes_in_mid_frame_may_come_back_further_away():
    found = numbers(follow([{RED: at(30)}] * 3 + [{}] * 4 + [{RED: at(130)}] * 7))
    assert found[-1] == [1]


def test_a_moment_of_glare_does_not_cost_a_person_their_usual_colours():
    def pose(x):
        return candidate(joints_of(at(x)), np.ones(4), at(x))

    usual, track = scene({RED: at(90)}), Track(1, scene({RED: at(90)}), pose(90), 0)
    track.anchor(np.full_like(usual, 255), pose(90), 0.1)
    assert track.mismatch(np.array(at(90)), colours(usual, np.array(at(90))), 0.2)[1] < 0.25


def test_someone_who_keeps_getting_lost_at_most_doubles_the_detectors_work():
    detector = Detector()
    follow([{RED: at(90)}, {}] * 60, detector)
    assert 12 / 0.6 < detector.calls <= 2 * 12 / 0.6 + 5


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
        held.append(len(pickle.dumps({**vars(tracker), "_predictor": None})))
    assert held[-1] <= held[3] + 50
