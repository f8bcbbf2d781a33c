import numpy as np
import pytest
from footage import texture

from followspot.crops import crop
from followspot.cuts import CutDetector

SCENE = texture(1, 1200, 600, 90)


def cuts_in(frames):
    detector = CutDetector()
    return [index for index, frame in enumerate(frames) if detector.is_cut(frame)]


def shot(x, y=100, zoom=1):
    return crop(SCENE, (x, y, 480 / zoom, 320 / zoom), 480, 320)


@pytest.mark.parametrize(
    "after", [texture(2, 480, 320, 90), shot(200, 200, 2.5), shot(0) * 0], ids=["other", "closer", "black"]
)
def test_a_cut_is_noticed_in_either_direction(after):
    frames = [shot(4 * index) for index in range(6)] + [after] * 6
    assert cuts_in(frames) == cuts_in(frames[::-1]) == [6]


def test_pans_jerks_flashes_and_noise_are_not_cuts():
    random = np.random.default_rng(0)
    assert not cuts_in([shot(25 * index) for index in range(25)])
    assert not cuts_in([shot(0)] * 5 + [shot(55, 125)] * 5)
    assert not cuts_in([shot(0) // (1 if index == 4 else 5) for index in range(9)])
    assert not cuts_in([random.integers(0, 5, (320, 480, 3), np.uint8) for _ in range(20)])


def test_things_that_dart_about_on_a_plain_ground_are_not_cuts():
    frames = np.full((30, 320, 480, 3), 200, np.uint8)
    for frame, places in zip(frames, np.random.default_rng(0).integers(0, 280, (30, 3, 2)), strict=True):
        for x, y in places:
            frame[y : y + 40, x : x + 40] = 20
    assert not cuts_in(frames)
