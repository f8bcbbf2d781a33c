import io
import pickle

import numpy as np
import pytest
from footage import texture
from PIL import Image
from trackers.scenes import GROUND, SIZE, STRANGER, TARGET, follow, scene

import followspot
from followspot.boxes import iou
from followspot.trackers.spot.keyframe import Keyframe, planes, similarity_map

BOX = (100, 120, 40, 40)
both = pytest.mark.parametrize("name", ["spot", "spot-large"])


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


def test_a_keyframe_matches_as_the_search_does():
    box, picture = np.array([120.0, 140, 40, 40]), scene((TARGET, BOX))
    keyframe = Keyframe(picture, box)
    patch, window = keyframe._cut(picture, box, 20), keyframe._cut(picture, box + np.array([7, -4, 0, 0]), 30)
    expected = similarity_map(*(planes(each, keyframe._channel[None]) for each in (patch, window)))
    assert keyframe._matches(keyframe._mixed(window)) == pytest.approx(expected, abs=1e-4)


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


def size_without_graphs(tracker):
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.dispatch_table = {type(tracker._network): lambda network: (int, ())}
    pickler.dump(tracker)
    return file.tell()


def test_a_long_loss_keeps_the_box_and_the_memory_bounded():
    tracker, frames = followspot.create(), [texture(seed, *SIZE, 60) // 2 for seed in range(10, 15)]
    tracker.init(scene((TARGET, BOX)), BOX)
    sizes = []
    for _ in range(3):
        for frame in frames * 10:
            result = tracker.update(frame)
            assert result.state == "lost" and result.box[2:] == pytest.approx(BOX[2:])
        sizes.append(size_without_graphs(tracker))
    assert sizes[2] <= sizes[1] + 100
