import os
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from shutil import which

import av
import numpy as np
import pytest
from footage import HEIGHT, WIDTH, number_of, picture, write_clip
from PIL import Image

from followspot import InputError
from followspot.video import DamagedVideoError, files, open_images, open_video

OPEN_GOP = {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0:scenecut=0"}
KINDS = {
    "b-frames.mp4": {"options": {"x264-params": "keyint=12:bframes=3:b-adapt=0"}},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "open-gop.mkv": {"options": OPEN_GOP},
    "b-frames.avi": {"options": {"x264-params": "keyint=12:bframes=3:b-adapt=0"}},
    "raw.h264": {},
    "one-key.flv": {"options": {"g": "999"}},
    "deep.mov": {"pix_fmt": "yuv422p10le"},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=12:log-level=none", "preset": "ultrafast"}},
    "vp8.webm": {"codec": "libvpx"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "12", "cpu-used": "8", "deadline": "realtime"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"g": "12", "bf": "2"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"g": "12", "bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
    "deep-grey.mkv": {"codec": "ffv1", "pix_fmt": "gray16le"},
    "raw.avi": {"codec": "rawvideo", "pix_fmt": "bgr24"},
    "palette.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}


@pytest.mark.parametrize("name", KINDS)
def test_frame_n_is_the_nth_frame_however_it_is_reached(tmp_path, name, monkeypatch):
    monkeypatch.setattr(files, "_SHORTEST_STRETCH", 5)
    video = open_video(write_clip(tmp_path / name, 40, **KINDS[name]))
    frames = list(video.frames())
    assert [number_of(frame) for frame in frames] == [frame.index for frame in frames] == list(range(40))
    assert [frame.time for frame in frames] == video.times == pytest.approx(np.arange(40) / 25)
    backwards = list(video.frames_backwards())[::-1]
    for found in backwards, [video.frame(index) for index in range(40)]:
        assert [(frame.index, frame.time) for frame in found] == [(frame.index, frame.time) for frame in frames]
        assert np.array_equal(found, frames)
    assert [frame.index for frame in video.frames(26, 99)] == list(range(26, 40))
    assert [frame.index for frame in video.frames_backwards(11, 14)] == [13, 12, 11]
    with pytest.raises(InputError, match="no frame 40: its frames are 0 to 39"):
        video.frame(40)


def test_a_stretch_longer_than_the_spool_is_reversed_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SPOOL_MEMORY", 1)
    monkeypatch.setattr(files, "_SPOOL_DISK", 7 * 3 * WIDTH * HEIGHT)
    video = open_video(write_clip(tmp_path / "a.mp4", options={"g": "999"}))
    assert [number_of(frame) for frame in video.frames_backwards()] == list(range(40))[::-1]


def spoilt(whole, kind):
    """Opens a copy in which the slice of frame 11 has this first byte."""
    with av.open(whole) as source, av.open(whole.with_stem("spoilt"), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            if index == 11:
                packet.update(bytes(packet)[:4] + kind + bytes(packet)[5:])
            packet.stream = stream
            output.mux(packet)
    return open_video(whole.with_stem("spoilt"))


def test_a_frame_that_the_decoder_drops_keeps_its_place(tmp_path):
    options = {"x265-params": "keyint=12:bframes=0:open-gop=0:scenecut=0:log-level=none", "preset": "ultrafast"}
    video = spoilt(write_clip(tmp_path / "a.mkv", codec="libx265", options=options), b"\x60")
    expected = [*range(11), 10, *range(12, 40)]
    assert [number_of(frame) for frame in video.frames()] == expected
    assert [number_of(frame) for frame in video.frames_backwards()] == expected[::-1]


def test_damage_is_reported_and_later_frames_can_still_be_reached(tmp_path):
    options = {"x264-params": "keyint=12:bframes=0:scenecut=0:sliced-threads=0"}
    video = spoilt(write_clip(tmp_path / "a.mkv", options=options), b"\x0c")
    with pytest.raises(DamagedVideoError, match="is damaged: decoding stopped after frame 10"):
        list(video.frames())
    assert [number_of(frame) for frame in video.frames(13)] == list(range(13, 40))


@pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg to trim a clip")
def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    whole = write_clip(tmp_path / "a.mp4", **KINDS["b-frames.mp4"])
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "0.2", "-i", whole, "-c", "copy", tmp_path / "b.mp4"], check=True)
    video = open_video(tmp_path / "b.mp4")
    assert [number_of(frame) for frame in video.frames()] == list(range(5, 40))
    assert [number_of(video.frame(index)) for index in range(video.count)] == list(range(5, 40))


def test_variable_rate_and_a_late_start(tmp_path):
    stamps = [5000 + time for time in (0, 40, 80, 500, 520, 1500)]
    video = open_video(write_clip(tmp_path / "a.mkv", 6, stamps=stamps))
    assert [frame.time for frame in video.frames()] == [0, 0.04, 0.08, 0.5, 0.52, 1.5]
    assert [video.frame_at(time) for time in (0, 0.499, 0.5, 1.4, 1.5)] == [0, 2, 3, 4, 5]
    with pytest.raises(InputError, match="no frame at 9 s"):
        video.frame_at(9)


def test_joined_and_cut_transport_streams(tmp_path):
    whole = write_clip(tmp_path / "a.ts", options=OPEN_GOP).read_bytes()
    (tmp_path / "joined.ts").write_bytes(whole + whole)
    (tmp_path / "headless.ts").write_bytes(whole[len(whole) // 188 // 4 * 188 :])
    for name in "joined.ts", "headless.ts":
        video = open_video(tmp_path / name)
        numbers = [number_of(frame) for frame in video.frames()]
        assert [number_of(video.frame(index)) for index in range(video.count)] == numbers
        assert (np.diff(video.times) > 0).all()


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p", "yuv444p", "yuv411p", "yuv420p10le", "bgr0"])
@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_region_equals_that_region_of_the_whole_frame(tmp_path, pix_fmt, degrees):
    random = np.random.default_rng(degrees)
    noise = random.integers(0, 256, (75, 101, 3), np.uint8)
    path = write_clip(
        tmp_path / "a.mkv",
        1,
        codec="ffv1",
        pix_fmt=pix_fmt,
        draw=lambda _: noise,
        setup=lambda _, stream: stream.set_display_rotation(degrees),
    )
    frame = open_video(path).frame(0)
    whole = np.asarray(frame)
    assert whole.shape == frame.shape == np.rot90(noise, degrees // 90).shape
    for _ in range(100):
        region = tuple(slice(*sorted(random.integers(0, 110, 2)), random.integers(1, 6)) for _ in range(2))
        assert np.array_equal(frame[region], whole[region])


@pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg as a second opinion")
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_frames_stand_as_ffmpeg_shows_them(tmp_path, degrees, mirrored):
    path = write_clip(tmp_path / "a.mp4", 1, setup=lambda _, stream: stream.set_display_rotation(degrees, mirrored))
    subprocess.run(["ffmpeg", "-v", "error", "-i", path, tmp_path / "a.png"], check=True)
    shown = np.asarray(Image.open(tmp_path / "a.png"), float)
    assert np.abs(np.asarray(open_video(path).frame(0)) - shown).mean() < 2


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv444p10le"])
@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(("tag", "kr", "kb"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)])
def test_colours_follow_the_tagged_matrix_and_range(tmp_path, tag, kr, kb, is_full, pix_fmt):
    y, u, v = 120, 90, 180
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=32, height=32, pix_fmt=pix_fmt)
        frame = av.VideoFrame(32, 32, pix_fmt)
        codec = stream.codec_context
        codec.colorspace, codec.color_range = frame.colorspace, frame.color_range = tag, 1 + is_full
        for plane, value in zip(frame.planes, (y, u, v), strict=True):
            np.frombuffer(plane, "u2" if "10" in pix_fmt else "u1")[:] = value * (4 if "10" in pix_fmt else 1)
        container.mux([*stream.encode(frame), *stream.encode()])
    luma, gain = (y, 1) if is_full else ((y - 16) * 255 / 219, 255 / 224)
    red, blue = luma + 2 * (1 - kr) * (v - 128) * gain, luma + 2 * (1 - kb) * (u - 128) * gain
    green = (luma - kr * red - kb * blue) / (1 - kr - kb)
    assert open_video(tmp_path / "a.mkv").frame(0)[5:6, 5:6][0, 0] == pytest.approx([red, green, blue], abs=2.5)


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("video_90.mov", 3, (320, 568)),
        ("issue-134-rotate.mp4", 240, (544, 1280)),
        ("goldeneye-vfr-drop3.mp4", 160, (1280, 544)),
        ("no_duration.webm", 74, (1280, 720)),
        ("av1_video.mkv", 125, (640, 360)),
        ("h265_10bits.mp4", 30, (200, 200)),
        ("cockatoo.mp4", 280, (1280, 720)),
        ("pigs_in_a_polka.gif", 30, (314, 273)),
    ],
)
def test_awkward_real_files(shared_data, name, count, size):
    video = open_video(shared_data / "files" / name)
    assert (video.count, (video.width, video.height)) == (count, size)
    (last,) = (frame for frame in video.frames() if frame.index >= count - 1)
    assert np.array_equal(last, video.frame(count - 1))
    assert last.time == video.times[-1]
    if "vfr" in name:
        assert last.time == pytest.approx(9.927, abs=0.001)


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.mkv", "open-gop.ts", "mjpeg.avi", "palette.gif", "live"])
def test_a_truncated_file_gives_its_frames_and_then_says_where_it_stopped(tmp_path, name):
    opening = {"container_options": {"movflags": "faststart"}} if name.endswith("mp4") else {}
    if name == "live":
        name, opening = "vp8.webm", {"container_options": {"live": "1"}}
    path = write_clip(tmp_path / name, **KINDS[name], **opening)
    assert len(list(open_video(path).frames())) == 40
    os.truncate(path, path.stat().st_size * 3 // 4 | 1)
    frames = []
    with pytest.raises(DamagedVideoError, match="cut short") as error:
        frames.extend(open_video(path).frames())
    assert 10 < len(frames) < 40
    assert f"after frame {len(frames) - 1}" in str(error.value)
    assert next(open_video(path).frames_backwards()).index == len(frames) - 1


def test_folders_are_read_in_natural_order(tmp_path):
    for index in range(12):
        Image.fromarray(picture(index)).save(tmp_path / f"Frame{index}.{'PNG' if index % 2 else 'jpg'}")
    (tmp_path / "._Frame1.jpg").write_text("left by macOS")
    (tmp_path / "notes.txt").write_text("not an image")
    assert [(number_of(frame), frame.time) for frame in open_video(tmp_path).frames()] == [(n, None) for n in range(12)]
    assert [frame.time for frame in open_video(tmp_path, fps=4).frames_backwards(1, 3)] == [0.5, 0.25]
    assert list(map(number_of, open_images([tmp_path / "Frame4.jpg", tmp_path / "Frame2.jpg"]).frames())) == [4, 2]
    Image.new("RGB", (8, 8)).save(tmp_path / "Frame12.png")
    with pytest.raises(DamagedVideoError, match=r"frame 12: .*Frame12.png is 8x8"):
        list(open_video(tmp_path).frames())


@pytest.mark.parametrize(("gain", "pedestal"), [(257, 0), (16, 0), (2, 7000)])
def test_deep_grey_keeps_its_contrast(tmp_path, gain, pedestal):
    greys = [picture(index)[..., 1] for index in range(1, 4)]
    pages = [Image.fromarray(grey.astype(np.uint16) * gain + pedestal) for grey in greys]
    (tmp_path / "folder").mkdir()
    for index, page in enumerate(pages):
        page.save(tmp_path / "folder" / f"{index}.tif")
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    for name in "folder", "stack.tif":
        read = np.array(list(open_video(tmp_path / name).frames()))[..., 0]
        assert np.abs(read - np.array(greys) * (1 if gain == 257 else 256 / 255 / 1.25)).max() <= 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    data = write_clip(tmp_path / "a.ts").read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True).start()
    video = open_video(tmp_path / "pipe")
    assert [number_of(frame) for frame in video.frames(3)] == list(range(3, 40))
    with pytest.raises(InputError, match="only once"):
        list(video.frames())


def test_a_stream_is_read_and_its_token_stays_out_of_messages(tmp_path):
    write_clip(tmp_path / "a.ts")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert [number_of(frame) for frame in open_video(f"{address}/a.ts").frames()] == list(range(40))
        with pytest.raises(InputError, match=f"cannot read {address}/b.ts: .*404"):
            open_video(f"{address}/b.ts?token=secret")
        server.shutdown()


def test_an_abandoned_pass_ends_its_thread(tmp_path):
    frames = open_video(write_clip(tmp_path / "a.mp4")).frames()
    before = set(threading.enumerate())
    next(frames)
    (thread,) = set(threading.enumerate()) - before
    frames.close()
    thread.join(30)
    assert not thread.is_alive()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("text.mp4", b"hello\n" * 500, "not a video"),
        ("notes.txt", b"hello\n" * 500, "no video"),
        ("text.png", b"hello", "not an image"),
        ("huge.pgm", b"P5 20000 2000 255 ", "20000x2000; the limit"),
        ("huge.y4m", b"YUV4MPEG2 W9000 H9000 F25:1\n", "9000x9000; the limit"),
    ],
)
def test_what_is_no_video_is_refused_by_name(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        open_video(tmp_path / name)


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    def tag(container, stream):
        container.metadata["title"] = stream.metadata["title"] = "Cafe-clip"

    path = write_clip(tmp_path / "tagged.mp4", 5, setup=tag)
    assert b"Cafe-clip" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe-clip", "Café-clip".encode("latin-1")))
    assert [number_of(frame) for frame in open_video(path).frames()] == list(range(5))


def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    write_clip(tmp_path / "take:1 100%d é.mp4", 3)
    monkeypatch.chdir(tmp_path)
    assert open_video("take:1 100%d é.mp4").count == 3
