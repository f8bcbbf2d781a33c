import numpy as np
import pytest

from followspot import Box, InputError, Row, State, Target
from followspot.engine.planning import plan_legs, plan_stretches
from followspot.targets import END, Track, edits, gaps, united, within

BOX, OTHER = Box(1, 2, 3, 4), Box(5, 6, 7, 8)


def frames_of(spans):
    return {frame for span in spans for frame in span}


def random_spans(random):
    return [range(start, start + random.integers(1, 12)) for start in random.integers(0, 50, random.integers(4))]


@pytest.mark.parametrize("seed", range(20))
def test_spans_are_sets_of_frames(seed):
    spans = random_spans(np.random.default_rng(seed))
    assert frames_of(within(united(spans), range(10, 30))) == frames_of(spans) & set(range(10, 30))
    assert frames_of(gaps(spans, 40)) == set(range(40)) - frames_of(spans)


def test_what_is_said_later_wins():
    target = Target("a", {0: BOX, 20: BOX}, [range(30, END)])
    assert edits.add_boxes(target, {40: OTHER}) == Target("a", {0: BOX, 20: BOX, 40: OTHER}, [range(30, 40)])
    assert edits.mark_absent(target, [range(15, 30)]) == Target("a", {0: BOX}, [range(15, END)])
    with pytest.raises(InputError, match="every box"):
        edits.mark_absent(target, [range(21)])


def test_boxes_given_together_join_the_known_targets():
    boxes = [edits.NewBox(None, 0, BOX), edits.NewBox("1", 5, OTHER)]
    merged = edits.merged([Target("1", {0: BOX}, [range(3, 9)])], boxes, [edits.NewAbsence("2", range(7, 8))], "")
    assert merged == [Target("1", {0: BOX, 5: OTHER}, [range(3, 5)]), Target("2", {0: BOX}, [range(7, 8)])]


@pytest.mark.parametrize("seed", range(20))
def test_legs_give_each_frame_one_final_row(seed):
    random = np.random.default_rng(seed)
    boxes = dict.fromkeys(random.integers(0, 60, 4).tolist(), BOX)
    target = Target("a", boxes, [span for span in random_spans(random) if not set(span) & set(boxes)])
    legs = [leg for stretch in plan_stretches(target, range(60)) for leg in plan_legs("a", stretch, rewinds=True)]
    final = [
        leg.frames if leg.frames.step > 0 else leg.frames[1:]
        for leg in legs
        if leg.frames.step > 0 or not leg.is_shared
    ]
    assert sorted(frame for frames in final for frame in frames) == list(range(60))
    assert all(leg.frames.start in boxes for leg in legs)


def test_a_track_gives_its_rows_and_its_columns():
    rows = [Row(2, None, "a", None, 0, State.ABSENT), Row(0, 0.5, "a", BOX, 0.25, State.LOST)]
    track = Track.from_rows(Target("a", {}), [rows[1]._replace(box=OTHER), *rows])
    assert list(track) == rows[::-1]
    assert (track.frames.tolist(), track.times[0], track.confidences[0]) == ([0, 2], 0.5, 0.25)
    assert track.centres[0].tolist() == [2.5, 4]
    assert track.with_columns(box=OTHER).at(0).box == OTHER != track.at(0).box
