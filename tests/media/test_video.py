import contextlib
from fractions import Fraction

import av
import numpy as np
import pytest

from dscnn_tf.errors import InputError
from dscnn_tf.media.video import VideoWriter, open_video

CODECS = {"mp4": "libx264", "mkv": "libx264", "webm": "libvpx", "avi": "mpeg4", "ts": "libx264"}


def picture(index, height=48, width=64):
    """Red in the top left corner, over noise; the bottom rows' level tells the index."""
    image = np.random.default_rng(index).integers(90, 150, (height, width, 3), np.uint8)
    image[:16, :16], image[-16:] = (255, 0, 0), 5 * index
    return image


def record(path, count=40, prepare=lambda stream: None):
    suffix = path.suffix[1:].lower()
    with av.open(path, "w", options={"movflags": "+faststart"} if suffix == "mp4" else {}) as container:
        stream = container.add_stream(CODECS[suffix], 10)
        stream.width, stream.height, stream.bit_rate = 64, 48, 200_000
        prepare(stream)
        for index in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(index), "rgb24")))
        container.mux(stream.encode())
    return path


def read(path, frames=None):
    frames = [] if frames is None else frames
    with open_video(path) as video:
        for frame in video:
            frames.append(frame)
    return frames


def indices(frames):
    return [round(frame.image[-8:].mean() / 5) for frame in frames]


@pytest.mark.parametrize("suffix", CODECS)
def test_every_frame_comes_in_order_with_its_time(tmp_path, suffix):
    frames = read(record(tmp_path / f"été 1: 写真.{suffix}"))
    assert [frame.index for frame in frames] == indices(frames) == list(range(40))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 10)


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
