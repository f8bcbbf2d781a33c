"""Scenes in which a tracker is easily sure and wrong."""

import numpy as np
import pytest
from footage import texture
from PIL import Image
from trackers.arenas import FISH, MOUSE, animals, gravity, is_on_own, throw
from trackers.scenes import GROUND, SIZE, STRANGER, TARGET, follow, scene

import followspot
from followspot import Target
from followspot.boxes import iou


def boxes_of(rows, name):
    return np.array([row.box for row in rows if row.id == name])


@pytest.mark.parametrize("together", [False, True], ids=["one boxed", "all boxed"])
@pytest.mark.parametrize(("outline", "darts"), [(MOUSE, False), (FISH, True)], ids=["mice", "fish"])
def test_identical_animals_keep_their_boxes(outline, darts, together):
    shares = []
    for seed in range(20, 24):
        frames, truth = animals(seed, outline, darts=darts, length=150)
        for run in ["012"] if together else "012":
            rows = list(followspot.track(frames, {name: truth[0, int(name)] for name in run}))
            shares += [is_on_own(boxes_of(rows, name), truth, int(name)).mean() for name in run]
    assert np.mean(shares) > 0.95


def test_an_animal_that_turns_on_a_patterned_floor_is_not_traded_for_its_twin():
    body = Image.fromarray(texture(3, 56, 24, 12) // 3).convert("RGBA")
    frames = []
    for number in range(60):
        image = Image.fromarray(GROUND + 60)
        for x, angle in ((140 + number, 4 * number), (380, 0)):
            turned = body.rotate(angle, Image.Resampling.BILINEAR, expand=True)
            image.paste(turned, (x - turned.width // 2, 160 - turned.height // 2), turned)
        frames.append(np.asarray(image))
    boxes, lost = follow(frames, (112, 148, 56, 24), without="outline")
    assert abs(boxes[:, 0] + boxes[:, 2] / 2 - 140 - np.arange(60)).max() < 10 and not lost.any()


@pytest.mark.parametrize("fps", [30, 60, 240])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_thrown_ball_gives_g(seed, fps):
    room = texture(seed, 480, 270, 20) // 4 + np.uint8(120)
    room[150:, :] //= 4  # a table's edge, far stronger in grey than the ball is
    frames, truth = throw(room, fps)
    assert gravity(follow(frames, truth[0])[0], fps) == pytest.approx(9.81, rel=0.01)


@pytest.mark.parametrize("zoom", [0.5, 2, 3])
def test_after_a_cut_the_box_has_the_new_size(zoom):
    before, after = (100, 120, 40, 40), (270, 90, 40 * zoom, 40 * zoom)
    other_ground = texture(7, *SIZE, 80) // 2 + 40
    frames = [scene((TARGET, before))] * 10 + [scene((TARGET, after), ground=other_ground)] * 8
    boxes, lost = follow(frames, before)
    assert iou(boxes[10:], after).min() > 0.6 and not lost.any()
    corrected = list(followspot.track(frames, targets=[Target("a", {0: before, 17: after})]))
    assert iou(boxes_of(corrected, "a"), [before] * 10 + [after] * 8).min() > 0.9


def test_a_target_does_not_take_the_object_of_another():
    """The first walks behind the second, its twin, and stays there."""
    path, other = [(60 + 4 * min(number, 40), 140, 40, 40) for number in range(70)], (220, 140, 40, 40)
    frames = [scene((TARGET, box), (TARGET, other)) for box in path]
    rows = list(followspot.track(frames, {"a": path[0], "b": other}))
    assert all(sorted(row.is_doubtful for row in rows[2 * n : 2 * n + 2]) == [False, True] for n in range(50, 70))


def test_a_face_inside_a_body_and_two_boxes_on_one_thing_stay():
    path = np.array([(60 + 3 * number, 100, 80, 80) for number in range(40)])
    offsets = {"body": (0, 0, 0, 0), "again": (2, -1, 0, 2), "face": (20, 4, -40, -40)}
    rows = list(followspot.track([scene((TARGET, box)) for box in path], {n: path[0] + o for n, o in offsets.items()}))
    assert not any(row.is_doubtful for row in rows)
    assert all(iou(boxes_of(rows, name), path + offset).min() > 0.7 for name, offset in offsets.items())


def test_a_twin_is_never_a_sure_find():
    box, twin = (100, 120, 40, 40), (TARGET, (300, 150, 40, 40))
    rows = list(followspot.track([scene((TARGET, box), twin)] * 10 + [scene(twin)] * 90, box))
    assert all(row.is_doubtful for row in rows[10:])


def test_a_find_is_traced_back_into_the_gap():
    box, path = (30, 30, 24, 24), [(440 - 2 * number, 280, 24, 24) for number in range(40)]
    stranger = (STRANGER, (250, 130, 24, 24))
    frames = [scene((TARGET, box), stranger)] * 5 + [scene((TARGET, each), stranger) for each in path]
    (_, lost_live), (boxes, lost) = follow(iter(frames), box), follow(frames, box)
    assert lost_live[5:10].all() and not lost_live[-1]
    assert not lost.any() and iou(boxes[5:], path).min() > 0.6


def test_a_box_does_not_slip_onto_one_colour_of_its_target():
    two_colours = np.full((160, 160, 3), 20, np.uint8)
    two_colours[:, 120:] = 255, 200, 120
    path = [(60 + 2 * number, 140, 40, 40) for number in range(30)]
    boxes, _ = follow([scene((two_colours, box), ground=GROUND * 0 + 170) for box in path], path[0])
    assert abs(boxes - path).max() < 2
