"""The frames and the crops that the page shows."""

import io
import random
from dataclasses import replace

import numpy as np
import pytest
from footage import true_box
from page_model import Counting, do, finish, opened
from PIL import Image

import followspot
from followspot import Box, InputError, State
from followspot.ui import pictures
from followspot.ui.state import ServerState
from followspot.video import Frame


def test_any_order_of_frames_shows_the_trackers_pixels(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_KEPT", 12)
    video, chance = followspot.open_video(clip), random.Random(0)
    truth, frames, index = [np.asarray(frame) for frame in video.frames()], pictures.FrameCache(video), 0
    for _ in range(150):
        index = (index + chance.choice([1, -1, -1, -1, 10, 45, -20])) % 60
        shown = Image.open(io.BytesIO(pictures.exact(frames.frame(index))))
        frames.expect_steps_back(index)
        np.testing.assert_array_equal(shown, truth[index])
    with pytest.raises(InputError, match="has no frame 60"):
        frames.frame(60)
    assert frames.frame(59).index == 59


@pytest.mark.parametrize("size", [(1, 1), (301, 33), (128, 34), (7, 35)])
def test_a_picture_of_any_size_is_sent_exactly(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    np.testing.assert_array_equal(Image.open(io.BytesIO(pictures.exact(Frame(0, None, pixels)))), pixels)


def test_scrubbing_settles_for_a_key_frame_only_where_the_frame_is_slow_to_get(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_QUICK_PIXELS", 3 * 192 * 128)
    video = followspot.open_video(clip)
    frames, key = pictures.FrameCache(video), video.key_before(30)
    assert 0 < key < 30 and video.key_before(key + 8) == key
    assert [frames.within_reach(key + offset) for offset in (3, 6)] == [key + 3, key]
    frames.frame(key + 6)
    assert [frames.within_reach(key + offset) for offset in (5, 8)] == [key + 5, key + 8]


def test_a_crop_stands_for_the_worst_of_its_frames_and_is_the_same_however_it_was_cut(state, clip, monkeypatch):
    follow, doubts = Counting._follow, {14: {"confidence": 0.8}, 25: {"confidence": 0.5}, 27: {"state": State.LOST}}

    def doubting(self, picture):
        return replace(follow(self, picture), **doubts.get(picture.index, {}))

    def crops(project, *cells):
        found = [project.strips.crop_for(project.rows_between(1, *cell)) for cell in cells]
        return [each and (each[0].frame, each[1]) for each in found]

    monkeypatch.setattr(Counting, "_follow", doubting)
    do(project := state.project, "add", 0, true_box(0))
    do(project, "mark_absent", 1, 50, 59)
    finish(project)
    assert [each and each[0] for each in crops(project, (20, 27), (20, 30), (50, 60))] == [25, 27, None]
    monkeypatch.setattr(project.side_reader, "frame", None)  # tracking has left this one
    assert crops(project, (10, 20)) == crops(opened(ServerState(), clip), (14, 15))


@pytest.mark.parametrize("box", [Box(40, 40, 60, 20), Box(0, 0, 192, 128), Box(90, 60, 0.01, 50)])
def test_a_close_up_is_dim_outside_its_box(box):
    pixels = np.asarray(Image.open(io.BytesIO(pictures.close_up(np.full((128, 192, 3), 200, np.uint8), box, 1))))
    expected = box.w * box.h / (1.3 * max(box.w, box.h)) ** 2
    assert (pixels[..., 1] > 150).mean() == pytest.approx(expected, abs=0.02)
