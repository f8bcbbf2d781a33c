"""A correction may repair frames, but never makes right ones sure and wrong."""

import numpy as np
import pytest
from footage import Oracle, number_of, picture, true_box

import followspot
from followspot import Box, Result, State, Target

FRAMES = [picture(index) for index in range(60)]


def astray(frames_by_origin):
    """A tracker that, started on one of these frames, is sure and wrong on those others."""

    class Astray(Oracle):
        def _start(self, picture, box):
            super()._start(picture, box)
            self.wrong = frames_by_origin.get(number_of(picture), ())

        def _follow(self, picture):
            is_wrong = number_of(picture) in self.wrong
            return Result(Box(0, 110, 10, 10), 1.0, State.TRACKED) if is_wrong else super()._follow(picture)

    return Astray


def follow(tracker, *origins):
    target = Target("a", {frame: true_box(frame) for frame in origins})
    return list(followspot.track(FRAMES, targets=[target], tracker=tracker))


@pytest.mark.parametrize("seed", range(20))
def test_a_true_correction_spoils_nothing_in_silence(seed):
    random = np.random.default_rng(seed)
    first, second = (2 * random.choice(30, 2, replace=False)).tolist()  # with frames between them
    tracker = astray({second: range(*sorted(random.integers(0, 61, 2)))})
    assert all(row.is_doubtful or row.box == true_box(row.frame) for row in follow(tracker, first, second))


def test_frames_on_which_the_passes_agree_stay_sure():
    rows = follow(astray({40: range(10, 20)}), 0, 40)
    assert [row.frame for row in rows if row.is_doubtful] == list(range(10, 20))


def test_a_pass_that_the_correction_proved_wrong_casts_no_doubt_beyond_it():
    rows = follow(astray({0: range(30, 60)}), 0, 40)
    assert [row.box for row in rows] == [true_box(frame) for frame in range(60)]
    assert not any(row.is_doubtful for row in rows[40:])
