"""Files whose headers mislead, or that lack something."""

import os

import av
import numpy as np
import pytest
from footage import HEIGHT, WIDTH, Oracle, number_of, picture, true_box, with_crop, write_clip
from PIL import Image

from followspot import DamagedVideoError, open_video, track


def copied(source, path, change=lambda index, packet: None):
    with av.open(source) as old, av.open(path, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for index, packet in enumerate(packet for packet in old.demux() if packet.size):
            change(index, packet)
            packet.stream = stream
            new.mux(packet)
    return path


def assert_same_however_reached(video):
    frames = list(video.frames())
    assert video.count == len(frames)
    for found in list(video.frames_backwards())[::-1], [video.frame(frame.index) for frame in frames]:
        assert [frame.time for frame in found] == [frame.time for frame in frames]
        assert np.array_equal(found, frames)
    return frames


@pytest.mark.parametrize(("name", "changes"), [("a.avi", False), ("a.mov", False), ("a.avi", True)])
def test_a_palette_is_known_after_a_seek(tmp_path, name, changes):
    def shade(index):
        return 40 + 20 * (index // 4) * changes

    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream("rawvideo", 25, width=32, height=32, pix_fmt="pal8")
        for index in range(12):
            palette = np.full((256, 4), shade(index), np.uint8)
            frame = av.VideoFrame.from_ndarray((np.full((32, 32), 7, np.uint8), palette), "pal8")
            container.mux(stream.encode(frame))
    frames = assert_same_however_reached(open_video(tmp_path / name))
    assert [frame[:1, :1][0, 0, 1] for frame in frames] == list(map(shade, range(12)))


@pytest.mark.parametrize("name", ["b.mkv", "b.mp4"])
def test_b_frames_that_are_stamped_in_the_order_of_storing(tmp_path, name):
    def restamp(index, packet):
        packet.pts = packet.dts = index * packet.duration

    whole = write_clip(tmp_path / "a.mkv", 20, options={"x264-params": "keyint=8:bframes=3:b-adapt=0"})
    frames = assert_same_however_reached(open_video(copied(whole, tmp_path / name, restamp)))
    assert list(map(number_of, frames)) == list(range(20))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)


def test_recordings_whose_clocks_overlap_gain_no_frame(tmp_path):
    parts = [write_clip(tmp_path / "a.ts", 12, stamps=range(first, 9999, 40)).read_bytes() for first in (1000, 1430)]
    (tmp_path / "b.ts").write_bytes(b"".join(parts))
    assert list(map(number_of, assert_same_however_reached(open_video(tmp_path / "b.ts")))) == [*range(12)] * 2


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "libvpx"), ("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.nut", "mpeg4")]
)
def test_a_time_base_is_not_taken_for_the_rate(tmp_path, name, codec):
    def state_the_time_base(_, stream):
        stream.codec_context.framerate = 1000

    stamps = [33 * index + index * index * 7 % 11 for index in range(56)]
    video = open_video(write_clip(tmp_path / name, 56, codec=codec, stamps=stamps, setup=state_the_time_base))
    assert video.fps == pytest.approx(1000 / 33, abs=0.01)
    assert video.expected_count == pytest.approx(56, abs=3)


def test_a_true_rate_is_kept_though_it_is_high_or_frames_are_skipped(tmp_path):
    def state(_, stream):
        stream.codec_context.framerate = 1000

    assert open_video(write_clip(tmp_path / "a.mkv", 20, stamps=range(20), setup=state)).fps == 1000
    assert open_video(write_clip(tmp_path / "b.mkv", 20, stamps=[40 * (n + n // 2 * 3) for n in range(20)])).fps == 25


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.m1v", "mpeg1video"), ("a.m2v", "mpeg2video")])
def test_a_bare_stream_runs_at_the_rate_that_it_states(tmp_path, name, codec):
    video = open_video(write_clip(tmp_path / name, 10, codec=codec, rate=50))
    assert (video.fps, video.times) == (50, pytest.approx(np.arange(10) / 50))


def test_a_bare_stream_that_states_no_rate_has_no_times(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mjpeg", 3, codec="mjpeg", pix_fmt="yuvj420p"))
    assert (video.fps, video.times) == (None, [None] * 3)


def test_a_given_rate_overrides_any_source(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mkv", 4, stamps=[0, 40, 500, 520]))
    for source in video.path, video, list(video.frames()), video.frames():
        assert [row.time for row in track(source, true_box(0), fps=8, tracker=Oracle)] == [0, 0.125, 0.25, 0.375]
    assert video.times == [0, 0.04, 0.5, 0.52]
    retimed = open_video(video.path, fps=8)
    assert (retimed.fps, retimed.frame_at(0.3), next(retimed.frames_backwards()).time) == (8, 2, 0.375)


MJPEG = {"codec": "mjpeg", "pix_fmt": "yuvj420p"}
CUTTABLE = {
    "a.flv": {"codec": "flv"},
    "a.wmv": {"codec": "wmv2"},
    "a.mpg": {"codec": "mpeg2video"},
    "a.mxf": {"codec": "mpeg2video"},
    "a.ogv": {"codec": "libvpx"},
    "a.ivf": {"codec": "libvpx"},
    "a.nut": MJPEG,
    "a.mjpeg": MJPEG,
    "a.m2v": {"codec": "mpeg2video"},
    "a.y4m": {"codec": "rawvideo"},
    "a.apng": {"codec": "apng", "pix_fmt": "rgb24"},
    "a.dv": {"codec": "dvvideo", "draw": lambda index: np.full((576, 720, 3), index, np.uint8)},
}


@pytest.mark.parametrize("name", CUTTABLE)
def test_a_cut_is_noticed_in_other_containers_too(tmp_path, name):
    path = write_clip(tmp_path / name, 24, **CUTTABLE[name])
    assert len(list(open_video(path).frames())) == 24
    os.truncate(path, path.stat().st_size * 7 // 10 | 1)
    with pytest.raises(DamagedVideoError, match="cut short"):
        list(open_video(path).frames())


def test_a_long_run_of_dropped_frames_keeps_its_places_and_is_reported(tmp_path, caplog):
    def spoil(index, packet):
        if 5 <= index < 145:
            packet.update(bytes(packet)[:4] + b"\x60" + bytes(packet)[5:])

    options = {"x265-params": "keyint=145:bframes=0:open-gop=0:scenecut=0:log-level=none", "preset": "ultrafast"}
    frames = [picture(index) for index in (0, 1)]
    whole = write_clip(tmp_path / "a.mkv", 155, codec="libx265", options=options, draw=lambda n: frames[n >= 145])
    video = open_video(copied(whole, tmp_path / "b.mkv", spoil))
    assert list(map(number_of, video.frames())) == [0] * 145 + [1] * 10
    assert "frame 5 can't be decoded" in caplog.text


def test_frames_that_are_left_out_are_reported(tmp_path, caplog):
    data = bytearray(write_clip(tmp_path / "a.avi", 12, **MJPEG).read_bytes())
    place = data.index(b"00dc", len(data) // 2)
    data[place : place + 8] = bytes(8)
    (tmp_path / "a.avi").write_bytes(data)
    assert len(list(open_video(tmp_path / "a.avi").frames())) == 11
    assert "1 of its frames can't be decoded" in caplog.text


def greys(count, dtype="u1"):
    return [picture(index)[..., 1].astype(dtype) * (257 if "2" in dtype else 1) for index in range(count)]


@pytest.mark.parametrize(
    ("pages", "description"),
    [
        (greys(6), "ImageJ=1.53t\nimages=6\nframes=6\n"),
        ([page.astype(">u2") for page in greys(6, "u2")], "ImageJ=1.54f\nimages=6\nslices=6\n"),
        (list(map(picture, range(6))), "ImageJ=1.53t\nimages=6\n"),
        (greys(6), f'{{"shape": [6, {HEIGHT}, {WIDTH}], "truncated": true}}'),
    ],
    ids=["bytes", "deep", "colour", "tifffile"],
)
def test_a_stack_that_describes_only_its_first_page(tmp_path, pages, description):
    Image.fromarray(pages[0]).save(path := tmp_path / "a.tif", description=description)
    path.write_bytes(path.read_bytes() + b"".join(page.tobytes() for page in pages[1:]))
    assert list(map(number_of, assert_same_however_reached(open_video(path)))) == list(range(6))
    os.truncate(path, path.stat().st_size - 99)
    with pytest.raises(DamagedVideoError, match="cut short: it stops after frame 4"):
        list(open_video(path).frames())


def save_stack(path, indices, **options):
    first, *rest = (Image.fromarray(picture(index)) for index in indices)
    first.save(path, "TIFF", save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_cut_stack_says_so(tmp_path, compression):
    path = save_stack(tmp_path / "a.stk", range(6), compression=compression)
    assert open_video(path).count == 6
    os.truncate(path, path.stat().st_size * 6 // 10)
    with pytest.raises(DamagedVideoError):
        list(open_video(path).frames())


def test_a_folder_of_stacks_is_one_recording(tmp_path):
    save_stack(tmp_path / "1.tif", range(3))
    save_stack(tmp_path / "2.tif", range(3, 5))
    assert list(map(number_of, open_video(tmp_path).frames())) == list(range(5))
    save_stack(tmp_path / "0.tif", [0])
    with pytest.raises(DamagedVideoError, match=r"1.tif has several pages"):
        list(open_video(tmp_path).frames())


@pytest.mark.parametrize("kind", [{}, {"codec": "png", "pix_fmt": "rgb24"}])
@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_containers_crop_is_applied(tmp_path, kind, degrees):
    path = write_clip(tmp_path / "a.mov", 3, setup=lambda _, stream: stream.set_display_rotation(degrees), **kind)
    whole = np.asarray(open_video(path).frame(2))
    video = open_video(with_crop(path, 10, 4, 150, 100))
    stored = np.rot90(whole, -degrees // 90)
    assert np.array_equal(assert_same_however_reached(video)[2], np.rot90(stored[4:104, 10:160], degrees // 90))
    x, y = -int(video.uncropped.x), -int(video.uncropped.y)
    assert np.array_equal(video.frame(2), whole[y : y + video.height, x : x + video.width])
