from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest
import sleap_io

from dscnn_tf.media.images import read_image
from dscnn_tf.media.video import VideoWriter
from tests.labels.builders import JOINTS, NAMES, load, photo, refusal, write


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def film(path, count=12, size=(50, 100)):
    """Frame N is all of the grey 20 N."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(VideoWriter(path, Fraction(10))) as writer:
        for index in range(count):
            writer.write(np.full((*size, 3), 20 * index, np.uint8), index / 10)
    return path


def project(videos, indices=(2, 9, 10), joints=JOINTS):
    skeleton = sleap_io.Skeleton(list(NAMES), edges=[NAMES[:2]], name="mouse")
    shape = {"shape": (12, 50, 100, 3)}
    opened = [sleap_io.Video(name, backend_metadata=dict(shape), open_backend=False) for name in videos]
    return sleap_io.Labels(
        [
            sleap_io.LabeledFrame(video, index, [sleap_io.Instance.from_numpy(np.array(joints), skeleton)])
            for video in opened
            for index in indices
        ]
    )


def saved(labels, path, **options):
    sleap_io.save_slp(labels, str(path), verbose=False, **options)
    return path


def frame_numbers(dataset):
    return [round(read_image(person.image).mean() / 20) for person in dataset.people]


@pytest.mark.parametrize("name", ["clip.mp4", "D:/recordings/clip.mp4"])
def test_each_label_gets_its_own_frame_and_the_last_can_be_held_out(tmp_path, name):
    film(tmp_path / "clip.mp4")
    saved(project([name], joints=[[np.nan] * 2, *JOINTS[1:]]), tmp_path / "labels.slp")
    dataset = load(tmp_path, holdout="last:1")
    assert frame_numbers(dataset) == [2, 9, 10]
    assert [person.split for person in dataset.people] == ["train", "train", "test"]
    np.testing.assert_array_equal(dataset.people[0].joints, [[np.nan] * 2, *JOINTS[1:]])
    assert dataset.people[0].absent.tolist() == [True, False, False]
    skeleton = dataset.skeleton
    assert (skeleton.joints, skeleton.limbs, skeleton.flip_pairs) == (NAMES, ((0, 1),), ((1, 2),))


def test_frames_are_saved_once_and_again_when_the_video_changes(tmp_path, cache):
    film(tmp_path / "clip.mp4")
    path = saved(project(["clip.mp4"]), tmp_path / "labels.slp")
    first = load(path).people[0].image
    written = first.stat().st_mtime_ns
    assert first.is_relative_to(cache)
    assert load(path).people[0].image.stat().st_mtime_ns == written
    film(tmp_path / "clip.mp4", count=5)
    assert "clip.mp4: ends before frame 10" in refusal(path)


def test_a_package_holds_its_own_frames(tmp_path):
    video = film(tmp_path / "clip.mp4")
    labels = project([str(video)])
    labels.videos[0].open()
    path = saved(labels, tmp_path / "labels.pkg.slp", embed=True)
    labels.videos[0].close()
    video.unlink()
    dataset = load(path)
    assert (frame_numbers(dataset), dataset.people[0].image.name) == ([2, 9, 10], "clip_000002.jpg")


def test_a_video_that_is_a_list_of_photos(tmp_path):
    labels = project([[str(photo(tmp_path / f"old/shots/{name}.jpg")) for name in "ab"]], [1])
    labels.videos[0].open()
    saved(labels, tmp_path / "old/labels.slp")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert load(moved).people[0].image == moved / "shots/b.jpg"


def test_predictions_are_left_out_and_declared_symmetries_count(tmp_path):
    film(tmp_path / "clip.mp4")
    labels = project(["clip.mp4"], [2, 3])
    labels.skeleton.add_symmetry("snout", "left_ear")
    labels[1].instances = [sleap_io.PredictedInstance.from_numpy(np.array(JOINTS), labels.skeleton, score=1)]
    dataset = load(saved(labels, tmp_path / "labels.slp"))
    assert (frame_numbers(dataset), dataset.skipped) == ([2], {"prediction that nobody corrected": 1})
    assert dataset.skeleton.flip_pairs == ((0, 1),)


@pytest.mark.parametrize(
    ("videos", "cause"),
    [
        (["other.mp4"], "its video `other.mp4` is not there"),
        (["/day1/clip.mp4", "/day2/clip.mp4"], "another has the same name"),
        (["clip.mp4"], "is 64 x 48 pixels, but was labelled at 100 x 50"),
    ],
)
def test_a_doubtful_video_is_refused(tmp_path, videos, cause):
    film(tmp_path / "clip.mp4", size=(48, 64))
    assert cause in refusal(saved(project(videos), tmp_path / "labels.slp"))


def test_a_file_that_is_no_project(tmp_path):
    assert "labels.slp: not a SLEAP project" in refusal(write(tmp_path / "labels.slp", "text"))


def test_an_uncorrected_prediction_beside_a_label_marks_a_place_to_ignore(tmp_path):
    film(tmp_path / "clip.mp4")
    labels = project(["clip.mp4"], indices=[2])
    other = sleap_io.PredictedInstance.from_numpy(np.add(JOINTS, (45, 0)), labels.skeleton, score=0.9)
    labels[0].instances.append(other)
    dataset = load(saved(labels, tmp_path / "labels.slp"))
    (ignored,) = dataset.ignored
    assert (len(dataset.people), ignored.crowd, ignored.image) == (1, True, dataset.people[0].image)
    assert 50 < ignored.box[0] < 55
