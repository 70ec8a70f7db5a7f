import contextlib
import errno
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.media.suffixes import VIDEOS
from dscnn_tf.media.video import VideoWriter, open_video
from tests.full_disk import room
from tests.media.clips import CODECS, add_track, film, indices, picture, read, record, remux

B_FRAMES = {
    "libx264": {"x264-params": "bframes=3:b-adapt=0:scenecut=0"},
    "mpeg4": {"bf": "2"},
    "mpeg2video": {"bf": "2"},
}


def times(frames):
    return [frame.time for frame in frames]


def overlay_seconds(path):
    """How long a copy of a video lasts, when it is written as an overlay is."""
    copy = path.with_name("overlay.mp4")
    with open_video(path) as video, VideoWriter(copy, video.rate) as writer:
        for frame in video:
            writer.write(frame.image, frame.time, frame.duration)
    assert times(read(copy)) == pytest.approx(times(read(path)), abs=1e-4)
    with av.open(copy) as container:
        return container.duration / av.time_base


@pytest.mark.parametrize("suffix", CODECS)
def test_every_frame_comes_in_order_with_its_time(tmp_path, suffix):
    frames = read(record(tmp_path / f"été 1: 写真.{suffix}"))
    assert [frame.index for frame in frames] == indices(frames) == list(range(40))
    assert times(frames) == pytest.approx(np.arange(40) / 10)
    assert f".{suffix}" in VIDEOS


@pytest.mark.parametrize("codec", B_FRAMES)
def test_b_frames_in_avi_keep_their_times_and_the_overlay_its_length(tmp_path, codec):
    path = record(tmp_path / "a.avi", 30, codec=codec, options=B_FRAMES[codec])
    frames = read(path)
    assert indices(frames) == list(range(30))
    assert times(frames) == pytest.approx(np.arange(30) / 10)
    assert overlay_seconds(path) == pytest.approx(3)


@pytest.mark.parametrize(("first", "second"), [("avi", "mp4"), ("avi", "mkv"), ("ts", "avi"), ("ts", "asf")])
def test_b_frames_keep_their_times_in_a_copy_to_another_container(tmp_path, first, second):
    path = record(tmp_path / f"a.{first}", 30, codec="libx264", options=B_FRAMES["libx264"])
    assert times(read(remux(path, tmp_path / f"b.{second}"))) == pytest.approx(np.arange(30) / 10)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "flv"])
def test_a_gap_in_a_recording_is_kept(tmp_path, suffix):
    ticks = [*range(10), *range(20, 30)]
    path = record(tmp_path / f"a.{suffix}", ticks=ticks, codec="libx264", options=B_FRAMES["libx264"])
    assert times(read(path)) == pytest.approx(np.array(ticks) / 10)
    assert overlay_seconds(path) == pytest.approx(3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_time_counts_from_the_first_frame(tmp_path, suffix):
    path = record(tmp_path / f"a.{suffix}", ticks=range(500, 510), codec="libx264")
    assert times(read(path)) == pytest.approx(np.arange(10) / 10)
    assert overlay_seconds(path) == pytest.approx(1)


@given(steps=st.lists(st.integers(1, 30), min_size=1, max_size=8), suffix=st.sampled_from(["mp4", "mkv"]))
def test_any_variable_frame_rate_is_kept(tmp_path_factory, steps, suffix):
    ticks = np.cumsum([0, *steps])
    path = record(tmp_path_factory.getbasetemp() / f"varied.{suffix}", ticks=ticks.tolist())
    assert times(read(path)) == pytest.approx(ticks / 10)


def test_a_repeated_timestamp_does_not_delay_the_frames_after_it(tmp_path):
    def repeat(packet):
        packet.pts = packet.dts = 200 if packet.pts == 300 else packet.pts

    path = remux(record(tmp_path / "a.webm", 6), tmp_path / "b.webm", repeat)
    assert times(read(path)) == pytest.approx([0, 0.1, 0.2, 0.201, 0.4, 0.5])


def test_a_last_frame_that_is_held_keeps_the_overlay_as_long(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", Fraction(10)) as writer:
        writer.write(picture(0), 0)
        writer.write(picture(1), 0.1, 1.9)
    assert overlay_seconds(tmp_path / "a.mp4") == pytest.approx(2)


@pytest.mark.parametrize("suffix", ["mjpeg", "mpg", "vob", "mxf", "y4m", "wmv"])
def test_older_and_studio_formats_are_read(tmp_path, suffix):
    codec = {"mjpeg": "mjpeg", "y4m": "rawvideo", "wmv": "wmv2"}.get(suffix, "mpeg2video")
    frames = read(record(tmp_path / f"a.{suffix}", 12, codec=codec, rate=25))
    assert indices(frames) == list(range(12))
    assert times(frames) == pytest.approx(np.arange(12) / 25)
    assert f".{suffix}" in VIDEOS


def test_reading_from_a_later_frame_gives_what_a_whole_run_does(tmp_path):
    path = record(tmp_path / "a.mp4", ticks=[0, 1, 2, 7, 8, 9])
    with open_video(path) as video:
        resumed = list(video.frames(start=3))
    assert [(frame.index, frame.time) for frame in resumed] == [(3, 0.7), (4, 0.8), (5, 0.9)]
    assert all((one.image == other.image).all() for one, other in zip(resumed, read(path)[3:], strict=True))


def test_drawing_on_a_frame_does_not_change_the_next(tmp_path):
    path = film(tmp_path / "a.mov", [picture(0)] * 3, "qtrle", "rgb24")
    with open_video(path) as video:
        for frame in video:
            assert (frame.image == picture(0)).all()
            frame.image[:] = 0
    assert frame.index == 2


@pytest.mark.parametrize(
    ("suffix", "codec", "marked"),
    [("mp4", "mjpeg", True), ("mp4", "mjpeg", False), ("mkv", "mjpeg", False), ("mkv", "libx264", False)],
)
def test_cover_art_before_the_video_is_not_taken_for_it(tmp_path, suffix, codec, marked):
    with av.open(tmp_path / f"a.{suffix}", "w") as container:
        cover, track = add_track(container, codec, size=(128, 96)), add_track(container, "libx264")
        cover.disposition = av.stream.Disposition["attached_pic" if marked else "default"].value
        for stream, images in ((cover, [picture(30, 96, 128)]), (track, map(picture, range(10)))):
            for image in images:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            container.mux(stream.encode())
    assert indices(read(tmp_path / f"a.{suffix}")) == list(range(10))


@pytest.mark.parametrize("name", ["list.mp4", "list.ts", "list.m3u8"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["ffconcat", "hls"],
)
def test_a_video_does_not_open_other_files(tmp_path, name, text):
    record(tmp_path / "other.ts", 10)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=rf"{name}: not a readable video"):
        read(tmp_path / name)


def test_a_name_is_not_a_pattern_for_other_files(tmp_path):
    record(tmp_path / "a.mjpeg", 1, codec="mjpeg").rename(tmp_path / "1.jpg")
    with pytest.raises(InputError, match=r"%d\.jpg: "):
        read(tmp_path / "%d.jpg")


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_turned_as_a_player_shows_them(tmp_path, turns, mirror):
    path = record(tmp_path / "a.mp4", 1, lambda stream: stream.set_display_rotation(90 * turns, hflip=mirror))
    expected = np.rot90(picture(0), turns)[:, :: -1 if mirror else 1]
    image = read(path)[0].image
    assert image.shape == expected.shape
    assert np.abs(image.astype(int) - expected).mean() < 15


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert read(record(tmp_path / "a.mp4", 1, widen))[0].image.shape == (48, 96, 3)


def test_tags_that_are_not_utf8_do_not_cost_the_video(tmp_path):
    path = record(tmp_path / "a.mkv", 3, lambda stream: stream.metadata.update(title="cafe!"))
    assert b"cafe!" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9\xff"))
    assert indices(read(path)) == [0, 1, 2]


def test_time_keeps_rising_across_a_join(tmp_path):
    (tmp_path / "joined.ts").write_bytes(record(tmp_path / "a.ts", 10).read_bytes() * 2)
    assert [frame.time for frame in read(tmp_path / "joined.ts")] == pytest.approx(np.arange(20) / 10)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "avi"])
def test_a_cut_video_gives_its_frames_and_says_where_it_stopped(tmp_path, suffix):
    path = record(tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    frames = []
    with pytest.raises(InputError, match=r"cut\.\w+: damaged or cut short") as caught:
        read(path, frames)
    assert 10 < len(frames) < 40
    assert indices(frames[:10]) == list(range(10))
    assert f"after frame {len(frames) - 1}, at " in str(caught.value)


@pytest.mark.parametrize("data", [b"", b"not a video" * 50], ids=["empty", "text"])
def test_junk_is_refused(tmp_path, data):
    (tmp_path / "junk.mp4").write_bytes(data)
    with pytest.raises(InputError, match=r"junk\.mp4: not a readable video"):
        read(tmp_path / "junk.mp4")


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "sound.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 4000), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        container.mux(stream.encode(sound) + stream.encode())
    with pytest.raises(InputError, match="no video track"):
        read(tmp_path / "sound.mp4")


def test_a_written_video_keeps_times_and_colours_in_a_form_for_browsers(tmp_path):
    path, times = tmp_path / "out.mp4", [0, 0.1, 0.15, 0.9, 1.0]
    with contextlib.closing(VideoWriter(path, Fraction(10))) as writer:
        for index, time in enumerate(times):
            writer.write(picture(index, 47, 63), time)
        assert not path.exists()
    frames = read(path)
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert frames[0].image.shape == (48, 64, 3)
    assert frames[0].image[4, 4].tolist() == pytest.approx([255, 0, 0], abs=8)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_no_frames_make_no_file(tmp_path):
    VideoWriter(tmp_path / "out.mp4", Fraction(10)).close()
    assert not list(tmp_path.iterdir())


def test_a_stopped_writer_leaves_nothing_under_the_name(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "out.mp4", Fraction(10)) as writer:
        writer.write(picture(0), 0)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with VideoWriter(tmp_path / "out.mp4", Fraction(10)) as writer:
        writer.write(picture(3), 0)
        writer.close(tmp_path / "unfinished.mp4")
    assert [indices(read(path)) for path in tmp_path.iterdir()] == [[3]]
    assert (tmp_path / "unfinished.mp4").exists()


@pytest.mark.parametrize("share", [0, 0.5, 0.9999])
def test_a_full_disk_names_the_video_and_keeps_the_earlier_one(tmp_path, share):
    def write():
        with VideoWriter(path, Fraction(10)) as writer:
            for index in range(40):
                writer.write(picture(index), index / 10)

    path = tmp_path / "out.mp4"
    write()
    whole = path.read_bytes()
    with pytest.raises(OSError) as caught, room(int(len(whole) * share)):
        write()
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]


def test_leaving_a_video_early_stops_its_reading_ahead(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", Fraction(10)) as writer:
        for index in range(8):
            writer.write(np.full((16, 16, 3), 30 * index, np.uint8), index / 10)
    before = set(threading.enumerate())
    with open_video(tmp_path / "a.mp4") as video:
        frames = video.frames(2)
        assert [next(frames).index, next(frames).index] == [2, 3]
        assert set(threading.enumerate()) - before
    assert set(threading.enumerate()) <= before
