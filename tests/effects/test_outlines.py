"""Mattes, and outlines in renders and exports."""

import json
from functools import cache

import numpy as np
import pytest
from footage import texture
from PIL import Image, ImageDraw

from followspot import Box, FollowspotError, Row, State, export, open_video, render
from followspot.effects.shapes import outline_mask
from followspot.networks import sam
from followspot.networks.pretrained import model_folder
from followspot.outlines import Outline
from followspot.video import DrawableFrame, as_video

SIZE, COUNT = (240, 160), 4


def filled(*polygons):
    mask = Image.new("1", SIZE)
    for polygon in polygons:
        ImageDraw.Draw(mask).polygon((np.ravel(polygon) - 0.5).round().tolist(), 1)
    return np.asarray(mask)


MASKS = [filled(np.array([[30, 120], [130, 110], [70, 30]]) + np.array([8 * frame, 0])) for frame in range(COUNT)]
FRAMES = [np.where(mask[..., None], np.uint8([230, 70, 40]), texture(1, *SIZE, 24) // 3 + 60) for mask in MASKS]
ROWS = [Row(n, None, "a", Box(30 + 8 * n + 3 * (-1) ** n, 30, 100, 90), 1, State.TRACKED) for n in range(COUNT)]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def green_of(path):
    return np.array(list(open_video(path).frames()))[..., 1]


@pytest.fixture(scope="module")
def model():
    try:
        folder = model_folder(sam.SAM)
    except FollowspotError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sam, "Sam", cache(sam.Sam))  # loading takes longer than the tests
        yield folder


@pytest.mark.parametrize(("shape", "share"), [("box", 1), ("oval", np.pi / 4)])
def test_a_matte_is_white_on_black(tmp_path, shape, share):
    render(FRAMES, [*ROWS[:3], ROWS[3]._replace(state=State.LOST)], tmp_path / "b.mp4", "matte", shape=shape)
    green = green_of(tmp_path / "b.mp4")
    assert green.sum((1, 2)) / 255 == pytest.approx([9000 * share] * 3 + [0], rel=0.02)
    assert Image.fromarray(green[0] > 127).getbbox() == ROWS[0].box.corners
    assert (green[0, 75, 80], green[0, 5, 5]) == (255, 0)


def test_a_matte_follows_the_outline_without_flicker(tmp_path, model):
    render(FRAMES, ROWS, tmp_path / "b.mp4", "matte", shape="outline", model=model)
    white = green_of(tmp_path / "b.mp4") > 127
    assert min(map(overlap, white, MASKS)) > 0.9
    assert min(map(overlap, np.roll(white, 8, 2), white[1:])) > 0.93


def test_hiding_by_outline_covers_the_whole_target_and_spares_the_corners(tmp_path, model):
    rows = [*ROWS[:3], ROWS[3]._replace(confidence=0.5)]
    render(FRAMES, rows, tmp_path / "b.mp4", "fill", shape="outline", model=model, colour="lime")
    covered = green_of(tmp_path / "b.mp4") > 225
    assert covered[np.array(MASKS)].all()
    assert [covered[n, 32, 125 + 8 * n] for n in range(COUNT)] == [False, False, False, True]


def test_coco_and_yolo_carry_the_outlines(tmp_path, model):
    for name in "coco", "yolo":
        export(ROWS, tmp_path / name, name, video=FRAMES, shape="outline", model=model, every=3)
    shape = json.loads((tmp_path / "coco").read_text())["annotations"][1]
    assert overlap(filled(*shape["segmentation"]), MASKS[3]) > 0.9
    assert shape["area"] == pytest.approx(MASKS[3].sum(), rel=0.1)
    assert overlap(filled(np.loadtxt(tmp_path / "yolo/frame_000003.txt")[1:].reshape(-1, 2) * SIZE), MASKS[3]) > 0.9


def disc(radius, inner=0):
    distances = np.hypot(*(np.mgrid[:56, :56] - 27.5)).astype(np.float32)
    return 3 * np.minimum(radius - distances, distances - inner + 99 * (not inner))


def test_an_outline_of_a_part_does_not_do_for_hiding():
    region, box = Box(20, 20, 112, 112), Box(40, 40, 72, 72)
    ring, part = (Outline(region, logits, logits, SIZE) for logits in (disc(18, inner=12), disc(8)))
    assert ring.covering(box)[28, 28] > 0 > ring.covering(box)[10, 10]
    assert part.covering(box) is None


@pytest.mark.parametrize("margin", [0, 3, 20])
def test_an_outline_grows_by_its_margin(margin):
    drawable = DrawableFrame.of(as_video(FRAMES).frame(0))
    mask = outline_mask(drawable, Box(64, 24, 112, 112), disc(15), margin, 0)
    assert np.sqrt(mask.alpha.sum() / 255 / np.pi) == pytest.approx(30 + margin, abs=1)  # half a cell
