import av
import numpy as np
import pytest
from footage import HEIGHT, WIDTH, picture, true_box
from PIL import Image

import followspot
from followspot.boxes import iou
from followspot.video import as_video, open_video


def twelve_bits(count=9, dark=()):
    noise = np.random.default_rng(0).integers(100, 120, (HEIGHT, WIDTH), np.uint16)
    return [noise if index in dark else picture(index)[..., 1].astype(np.uint16) * 16 + 100 for index in range(count)]


def as_file(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 30, {"g": "3"}, width=WIDTH, height=HEIGHT, pix_fmt="gray16le")
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray16le")))
        container.mux(stream.encode())
    return open_video(path)


def pixels(video):
    return np.array(list(video.frames()))[..., 0]


@pytest.mark.parametrize("dark", [(), (0,), (0, 1, 8), (0, 4, 8)])
def test_files_stacks_and_arrays_give_the_same_pixels_whichever_frames_are_dark(tmp_path, dark):
    frames = twelve_bits(dark=dark)
    first, *rest = images = list(map(Image.fromarray, frames))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    video = as_file(tmp_path / "a.mkv", frames)
    expected = pixels(video)
    for source in tmp_path / "a.tif", frames, np.stack(frames), images:
        assert np.array_equal(pixels(as_video(source)), expected)
    assert np.array_equal(video.frame(5)[:, :][..., 0], expected[5])
    for found in expected, pixels(as_video(iter(frames))):
        assert np.abs(found[5] - picture(5)[..., 1] * 0.8).max() <= 2


def test_a_hot_pixel_or_a_passing_light_changes_nothing_else():
    frames = twelve_bits()
    plain = pixels(as_video(frames))
    for frame in frames:
        frame[-1, 50] = 65535
    frames[2][-8:, :8] = 60000
    for source in frames, iter(frames):
        assert np.array_equal(pixels(as_video(source))[:, :-8], plain[:, :-8])


@pytest.mark.parametrize("dark", [(), (0,)])
def test_a_tracker_of_ones_own_sees_what_a_run_sees(dark):
    class Watcher(followspot.Tracker):
        def _start(self, picture, box):
            self.seen = [picture[:, :]]

        def _follow(self, picture):
            self.seen.append(picture[:, :])

    first, *rest = frames = twelve_bits(dark=dark)
    tracker = Watcher()
    tracker.init(first * 15, true_box(0))
    tracker.init(first, true_box(0))
    list(map(tracker.update, rest))
    assert np.array_equal(tracker.seen, pixels(as_video(iter(frames))))


def test_spot_follows_a_dim_target_in_ones_own_loop():
    first, *rest = (frame // 16 + 300 for frame in twelve_bits(20))
    tracker = followspot.create(threads=1)
    tracker.init(first, true_box(0))
    assert iou([tracker.update(frame).box for frame in rest], list(map(true_box, range(1, 20)))).mean() > 0.6
