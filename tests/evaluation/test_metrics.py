import numpy as np
import pytest
from numpy.testing import assert_allclose

from followspot.boxes import iou
from followspot.datasets.regions import Regions, bounds
from followspot.evaluation import metrics
from followspot.evaluation.polygons import pixel_iou, upright_box

DIAMOND = np.array([[10.0, 0, 20, 10, 10, 20, 0, 10]])


def test_success_is_above_and_precision_is_up_to_the_threshold():
    assert metrics.success_curve(np.ones(3)).mean() == pytest.approx(20 / 21)
    assert metrics.success_curve(np.array([0.5, 0.51]))[10] == 0.5
    truth = np.array([[0.0, 0, 100, 50]] * 3)
    pixels, relative = metrics.precision_curves(np.array([[20, 0, 100, 50], [0, 20, 100, 50], [np.nan] * 4]), truth)
    assert_allclose([pixels[19], pixels[20], relative[20], relative[40]], [0, 2 / 3, 1 / 3, 2 / 3])


def test_got10k_moves_a_box_into_the_frame_without_shrinking_it():
    assert metrics.clipped_iou(np.array([[-5.0, 0, 10, 10]]), np.array([[0.0, 0, 10, 10]]), (50, 50)) == [1]


def test_expected_overlap_pads_failures_and_drops_finished_fragments():
    fragments = [np.array([1, 0.8, 0.6]), np.array([1, 0.5, 0.5, 0.5]), np.zeros(5)]
    (curve,) = metrics.expected_overlap_curves(fragments, np.array([True, False, False]), np.array([[1.0, 1, 0]]))
    assert_allclose(curve[2:], [0.6, 0.4833, 0.35], atol=1e-4)


def test_f_score_uses_one_threshold_for_all_sequences():
    overlaps = [np.array([1.0, 0]), np.array([1.0, 0])]
    comparable = metrics.long_term_f_score(overlaps, [np.array([0.9, 0.1]), np.array([0.8, 0.2])], [1, 1])
    assert comparable == (1, 1, 1, 0.8)
    unlike = metrics.long_term_f_score(overlaps, [np.array([0.9, 0.8]), np.array([0.2, 0.1])], [1, 1])
    assert unlike[:3] == pytest.approx((6 / 7, 0.75, 1))


def test_bootstrap_interval_is_near_the_normal_one():
    differences = np.random.default_rng(0).normal(0.02, 0.1, 200)
    reach = 1.96 * differences.std() / np.sqrt(200)
    assert_allclose(metrics.paired_interval(differences), differences.mean() + np.array([-reach, reach]), atol=0.001)


def test_pixel_overlap_of_whole_pixel_boxes_is_their_iou():
    first, second = np.random.default_rng(1).integers(1, 40, (2, 500, 4)).astype(float)
    first[::7] = np.nan
    assert_allclose(pixel_iou(Regions(first), Regions(second), (100, 100)), iou(first, second))


def test_pixel_overlap_follows_the_polygon_and_stops_at_the_frame():
    diamond, square = Regions(bounds(DIAMOND), DIAMOND), Regions(np.array([[0.0, 0, 21, 21]]))
    assert pixel_iou(square, diamond, (99, 99)) == [221 / 441]
    assert pixel_iou(square, diamond, (11, 11)) == [66 / 121]
    for far in ([1e30, 0, 5, 5], [0, -1e30, 5, 5], [5, 5, 0, 0], [5, 5, -3, -3]):
        assert pixel_iou(Regions(np.array([far], float)), diamond, (99, 99)) == [0]


def test_upright_box_keeps_centre_and_area():
    x, y, w, h = upright_box(DIAMOND[0])
    assert_allclose([x + w / 2, y + h / 2, w * h], [10, 10, 200])
