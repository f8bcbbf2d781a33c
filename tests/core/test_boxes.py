import numpy as np
import pytest

from followspot import Box, InputError
from followspot.boxes import as_box, box_in_frame, iou


@pytest.mark.parametrize("typed", ["1,2.5,3,4", " 1, 2.5, 3, 4 ", "(1 2.5 3 4)", "1;2.5;3;4", np.array([1, 2.5, 3, 4])])
def test_boxes_read_as_people_type_them(typed):
    assert as_box(typed) == Box(1, 2.5, 3, 4)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ("1,2,3", "four numbers"),
        (None, "four numbers"),
        ((1, 2, np.nan, 4), "finite"),
        ((1, 2, 1e300, 4), "too large"),
        ((1, 2, 0, 4), "no area"),
        ((700, 2, 30, 40), "700,2,30,40 lies outside the 640x360 frame"),
        ((-30, 2, 30, 40), "outside"),
        ((500, 200, 560, 300), "give 500,200,60,100"),
    ],
)
def test_a_bad_box_names_its_fault(box, cause):
    with pytest.raises(InputError, match=cause):
        box_in_frame(box, 640, 360)


def test_a_box_that_hangs_over_an_edge_is_not_taken_for_corners():
    for box in (10, 80, 40, 110), (100, 10, 190, 40), (90, 60, 190, 128):
        assert box_in_frame(box, 192, 128) == box


def test_iou_equals_counting_pixels():
    random = np.random.default_rng(0)
    for pair in random.integers(1, 12, (200, 2, 4)):
        masks = np.zeros((2, 24, 24), bool)
        for mask, (x, y, w, h) in zip(masks, pair, strict=True):
            mask[y : y + h, x : x + w] = True
        assert iou(*pair) == pytest.approx(masks.all(0).sum() / masks.any(0).sum())
    assert iou([np.nan] * 4, [0, 0, 1, 1]) == 0
