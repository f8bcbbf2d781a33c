from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from footage import Oracle, number_of, picture, true_box, write_clip

import followspot
from followspot.video import open_to_track, open_video
from followspot.video.frame import Orientation


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_head_start_changes_no_frame(tmp_path, name):
    clip = write_clip(tmp_path / name, 90)
    plain = [(frame.time, np.asarray(frame).tobytes()) for frame in open_video(clip).frames()]
    for start, stop in (0, None), (0, 3), (50, None):
        video = open_to_track(clip)
        for _ in range(2):
            assert [(each.time, np.asarray(each).tobytes()) for each in video.frames(start, stop)] == plain[start:stop]


@pytest.mark.parametrize(
    ("size", "rate", "is_exact"), [((1440, 800), 8, False), ((1440, 800), 0.3, True), ((640, 360), 8, True)]
)
def test_only_large_and_fine_pictures_go_without_deblocking(tmp_path, size, rate, is_exact):
    ground = picture(0, *size) // 2 + np.random.default_rng(0).integers(0, 40, (size[1], size[0], 1), np.uint8)

    def draw(index):
        pixels = np.roll(ground, 3 * index, 1)
        pixels[:16, :192] = picture(index)[:16]
        return pixels

    options = {"b": f"{rate}M", "preset": "superfast", "g": "3"}
    video = open_video(clip := write_clip(tmp_path / "a.mp4", 6, draw=draw, options=options))
    quick = np.asarray(video.for_tracking().frame(5))
    error = np.abs(quick.astype(int) - np.asarray(video.frame(5))).mean()
    assert number_of(quick) == 5 and (error == 0 if is_exact else 0 < error < 2)
    assert np.array_equal(quick, list(open_to_track(clip).frames())[5])


def test_only_our_trackers_get_frames_that_are_decoded_for_tracking(tmp_path):
    video, asked = open_video(write_clip(tmp_path / "a.mp4", 3)), []
    video.for_tracking = lambda: asked.append(tracker) or video
    for tracker in Oracle, "spot":
        assert len(list(followspot.track(video, true_box(0), tracker=tracker))) == 3
    assert asked == ["spot"]


def test_a_frame_converted_at_once_has_the_same_pixels(tmp_path):
    stored = open_video(write_clip(tmp_path / "a.mp4", 3)).frame(2)
    for turns in product([False, True], repeat=3):
        frame = replace(stored, orientation=Orientation(*turns))
        assert np.array_equal(frame.in_rgb()[5:90:3, 7:99], frame[5:90:3, 7:99])
