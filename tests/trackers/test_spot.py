import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from footage import picture, texture, true_box
from PIL import Image
from trackers.scenes import GROUND, SIZE, STRANGER, TARGET, follow, scene

import followspot
from followspot import InputError
from followspot.boxes import iou

BOX = (100, 120, 40, 40)
both = pytest.mark.parametrize("name", ["spot", "spot-large"])


def results(tracker, frames, box):
    tracker.init(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


@both
def test_a_second_init_equals_a_fresh_tracker(name):
    frames = [picture(2 * index) for index in range(12)]
    used = followspot.create(name)
    results(used, [scene((TARGET, BOX)), GROUND, GROUND], BOX)
    assert results(used, frames, true_box(0)) == results(followspot.create(name), frames, true_box(0))


def test_trackers_on_threads_do_not_disturb_each_other():
    frames = [picture(2 * index) for index in range(20)]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: results(followspot.create(), frames, true_box(0)), range(3)))
    assert runs == [results(followspot.create(threads=2), frames, true_box(0))] * 3


def test_a_camera_may_reuse_its_buffer():
    buffer, tracker = picture(0), followspot.create()
    tracker.init(buffer, true_box(0))
    reused = []
    for index in range(1, 15):
        buffer[:] = picture(index)
        reused.append(tracker.update(buffer))
    assert reused == results(followspot.create(), [picture(index) for index in range(15)], true_box(0))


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


@pytest.mark.filterwarnings("error")
def test_any_box_on_any_frames_gives_sane_results():
    random = np.random.default_rng(0)
    tracker = followspot.create()
    for seed in range(40):
        width, height = (int(side) for side in np.exp(random.uniform(0, 7, 2)))
        size = np.exp(random.uniform(-3, 9, 2))
        corner = random.uniform(-0.9 * size, 0.4 * np.array([width, height]))
        frames = [texture(seed + index // 2, width, height, 8) * np.uint8(index != 3) for index in range(6)]
        for result in results(tracker, frames, (*corner, *size)):
            assert np.isfinite(result.box).all() and min(result.box[2:]) > 0 and 0 <= result.confidence <= 1


@pytest.mark.parametrize("box", [(0, 0, *SIZE), (-15, 120, 40, 40), (100.3, 120.7, 40.2, 39.6), (110, 130, 2, 2)])
def test_awkward_boxes_stay_put_on_a_still_picture(box):
    boxes, lost = follow([scene((TARGET, BOX), (STRANGER, (-15, 120, 40, 40)))] * 20, box)
    assert not lost.any() and iou(boxes, box).min() > 0.9


@both
def test_a_noisy_still_picture_does_not_drift(name):
    random, still = np.random.default_rng(0), scene((TARGET, BOX))
    noisy = [(still + random.normal(0, 3, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(5)]
    boxes, _ = follow(noisy * 60, BOX, name)
    assert abs(boxes - BOX).max() < 0.25


@both
def test_a_slow_ramp_is_smooth(name):
    truth = np.array([(100 + index / 4, 120, 40, 40) for index in range(120)])
    boxes, _ = follow([scene((TARGET, box)) for box in truth], truth[0], name)
    assert abs(boxes - truth).max() < 0.75
    assert abs(np.diff(boxes[:, 0] + boxes[:, 2] / 2) - 0.25).max() < 0.25


def test_the_box_grows_with_the_target():
    truth = [(200 - side / 2, 160 - side / 2, side, side) for side in np.geomspace(30, 120, 120)]
    boxes, _ = follow([scene((TARGET, box)) for box in truth], truth[0])
    assert iou(boxes, truth).min() > 0.75


@both
@pytest.mark.parametrize("gap", [GROUND, GROUND * 0, texture(9, *SIZE, 50)], ids=["gone", "dark", "cut"])
def test_it_says_when_the_target_is_gone_and_finds_it_elsewhere(name, gap):
    elsewhere, stranger = (390, 40, 40, 40), (STRANGER, (250, 230, 40, 40))
    frames = [scene((TARGET, BOX), stranger)] * 10 + [gap] * 20 + [scene((TARGET, elsewhere), stranger)] * 15
    boxes, lost = follow(frames, BOX, name)
    assert lost[10:30].all() and not lost[:10].any() and not lost[-5:].any()
    assert iou(boxes[-1], elsewhere) > 0.7


def test_a_loss_keeps_the_size_that_gliding_reached():
    truth = [(200 - side / 2, 160 - side / 2, side, side) for side in np.geomspace(40, 60, 40)]
    boxes, lost = follow([scene((TARGET, box)) for box in truth] + [GROUND], truth[0])
    assert lost[-1] and boxes[-1, 2:] == pytest.approx(boxes[-2, 2:])


def test_a_dark_target_that_vanishes_at_the_edge_is_lost_at_once():
    box = (-12, 120, 40, 40)
    _, lost = follow([scene((TARGET, box)) // 4] * 5 + [GROUND // 4] * 5, box)
    assert lost.tolist() == [False] * 5 + [True] * 5


def test_a_tracker_takes_a_box_that_is_mostly_below_the_frame():
    assert followspot.create().init(GROUND, (10, 250, 100, 260)).box == (10, 250, 100, 260)


def test_a_look_alike_that_was_there_all_along_is_not_taken():
    twin = (np.asarray(Image.blend(Image.fromarray(TARGET), Image.fromarray(STRANGER), 0.35)), (300, 150, 40, 40))
    _, lost = follow([scene((TARGET, BOX), twin)] * 10 + [scene(twin)] * 40, BOX)
    assert lost[10:].all()


def test_it_keeps_its_own_target_through_a_crossing():
    truth = [(60 + 4 * index, 140, 40, 40) for index in range(80)]
    frames = [scene((TARGET, box), (STRANGER, (440 - box[0], 148, 40, 40))) for box in truth]
    boxes, _ = follow(frames, truth[0])
    assert iou(boxes, truth)[-20:].min() > 0.6


def test_a_tiny_target_may_jump_past_the_crop():
    truth = [(40 + 28 * index, 100 + 20 * (index % 3), 10, 10) for index in range(15)]
    boxes, _ = follow([scene((TARGET, box)) for box in truth], truth[0])
    assert (iou(boxes, truth) > 0.4).mean() > 0.85


def test_dark_and_flashing_footage_is_followed():
    truth = [(60 + 3 * index, 140, 40, 40) for index in range(60)]
    frames = [
        (scene((TARGET, box)) * (1 if index % 7 == 3 else 0.12)).astype(np.uint8) for index, box in enumerate(truth)
    ]
    boxes, lost = follow(frames, truth[0])
    assert iou(boxes, truth).min() > 0.6 and not lost.any()


def test_a_long_loss_keeps_the_box_and_the_memory_bounded():
    tracker, frames = followspot.create(), [texture(seed, *SIZE, 60) // 2 for seed in range(10, 15)]
    tracker.init(scene((TARGET, BOX)), BOX)
    sizes = []
    for _ in range(3):
        for frame in frames * 10:
            result = tracker.update(frame)
            assert result.state == "lost" and result.box[2:] == pytest.approx(BOX[2:])
        sizes.append(len(pickle.dumps({key: value for key, value in vars(tracker).items() if key != "_network"})))
    assert sizes[2] <= sizes[1] + 100


def test_one_thread_means_one_thread():
    """NumPy's BLAS starts threads above certain sizes, and on a busy machine each such call takes milliseconds."""
    script = """
import time, followspot
from footage import picture, true_box
frames = [picture(5 * index) * (index % 40 < 35) for index in range(200)]
tracker = followspot.create("spot-large", threads=1)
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
