"""What holds for every tracker. `rankingt` shares its code with `rankingt-fast`, and is too slow to run here."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from footage import picture, texture, true_box
from trackers.scenes import GROUND, TARGET, scene

import followspot
from followspot import InputError

BOX = (100, 120, 40, 40)
each = pytest.mark.parametrize("name", ["spot", "spot-large", "fftnet-s", "rankingt-fast"])


def results(tracker, frames, box):
    tracker.init(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


@each
def test_a_second_init_equals_a_fresh_tracker(name):
    frames = [picture(2 * index) for index in range(12)]
    used = followspot.create(name)
    results(used, [scene((TARGET, BOX)), GROUND, GROUND], BOX)
    assert results(used, frames, true_box(0)) == results(followspot.create(name), frames, true_box(0))


@each
def test_trackers_on_threads_do_not_disturb_each_other(name):
    frames = [picture(2 * index) for index in range(20)]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: results(followspot.create(name), frames, true_box(0)), range(3)))
    assert runs == [results(followspot.create(name), frames, true_box(0))] * 3


def test_more_threads_give_spot_the_same_track():
    frames = [picture(2 * index) for index in range(20)]
    one, two = (results(followspot.create(threads=threads), frames, true_box(0)) for threads in (1, 2))
    assert one == two


@each
def test_a_camera_may_reuse_its_buffer(name):
    buffer, tracker = picture(0), followspot.create(name)
    tracker.init(buffer, true_box(0))
    reused = []
    for index in range(1, 15):
        buffer[:] = picture(index)
        reused.append(tracker.update(buffer))
    assert reused == results(followspot.create(name), [picture(index) for index in range(15)], true_box(0))


def test_opencv_habits_give_the_same_track():
    frames = [picture(index) for index in range(10)]
    tracker = followspot.opencv.create()
    tracker.init(frames[0][..., ::-1].copy(), true_box(0))
    for frame, expected in zip(frames[1:], results(followspot.create(), frames, true_box(0)), strict=True):
        ok, box = tracker.update(frame[..., ::-1].copy())
        assert ok is True and all(type(value) is int for value in box)
        assert box == pytest.approx(expected.box, abs=1)
        assert tracker.getTrackingScore() == expected.confidence
    assert tracker.update(np.zeros_like(frames[0]))[0] is False


def test_mistakes_are_named(tmp_path):
    for mistake, cause in (
        (lambda: followspot.create("spto"), "choose from spot, spot-large"),
        (lambda: followspot.create(thread=1), "option of spot 'thread'"),
        (lambda: followspot.create(threads=0), "threads"),
        (lambda: followspot.create(provider="Nope"), "CPUExecutionProvider"),
        (lambda: followspot.create(weights=tmp_path), "no weights"),
        (lambda: followspot.create().update(GROUND), "init"),
    ):
        with pytest.raises(InputError, match=cause):
            mistake()


@each
@pytest.mark.filterwarnings("error")
def test_any_box_on_any_frames_gives_sane_results(name):
    random = np.random.default_rng(0)
    tracker = followspot.create(name)
    for seed in range(40 if name == "spot" else 10):
        width, height = (int(side) for side in np.exp(random.uniform(0, 7, 2)))
        size = np.exp(random.uniform(-3, 9, 2))
        corner = random.uniform(-0.9 * size, 0.4 * np.array([width, height]))
        frames = [texture(seed + index // 2, width, height, 8) * np.uint8(index != 3) for index in range(6)]
        for result in results(tracker, frames, (*corner, *size)):
            assert np.isfinite(result.box).all() and min(result.box[2:]) > 0 and 0 <= result.confidence <= 1


@pytest.mark.parametrize("name", ["spot-large", "fftnet"])
def test_one_thread_means_one_thread(name):
    """NumPy's BLAS starts threads above certain sizes, and on a busy machine each such call takes milliseconds."""
    script = f"""
import time, followspot
from footage import picture, true_box
frames = [picture(5 * index) * (index % 40 < 35) for index in range(200)]
tracker = followspot.create("{name}", threads=1)
time.sleep(0.5)  # BLAS's threads spin for a moment when they are made
others = time.process_time() - time.thread_time()
tracker.init(frames[0], true_box(0))
for frame in frames:
    tracker.update(frame)
print(time.process_time() - time.thread_time() - others)
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    seconds = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[1], env=environment)
    assert float(seconds) < 0.01
