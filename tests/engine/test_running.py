import itertools
import tracemalloc

import numpy as np
import pytest
from footage import Oracle, number_of, picture, true_box, write_clip
from PIL import Image

import followspot
from followspot import Box, InputError, Result, State, Target, Tracker, open_video
from followspot.engine.run import TrackingRun
from followspot.video import as_video

FRAMES = [picture(index) for index in range(60)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", 60)


def shifted(frame, by=0.0):
    x, y, w, h = true_box(frame)
    return Box(x + by, y, w, h)


def follow(*targets, video=FRAMES, tracker=Oracle, **options):
    return list(followspot.track(video, targets=targets, tracker=tracker, **options))


def random_target(random, name="a"):
    boxes = {int(frame): shifted(frame, random.uniform(0, 20)) for frame in random.choice(60, random.integers(1, 5))}
    absent = [range(start, start + random.integers(1, 9)) for start in random.choice(60, random.integers(0, 3))]
    return Target(name, boxes, [span for span in absent if not any(frame in span for frame in boxes)])


def test_a_box_in_the_middle_is_tracked_both_ways(clip):
    rows = list(followspot.track(clip, shifted(25, 0.125), frame=25, tracker=Oracle))
    assert [(row.frame, row.id, row.box) for row in rows] == [(n, "1", shifted(n, 0.125)) for n in range(60)]
    assert [row.time for row in rows] == pytest.approx(np.arange(60) / 25)
    assert [row.state for row in rows] == ["tracked"] * 25 + ["given"] + ["tracked"] * 34


def test_a_range_is_kept_to(clip):
    rows = followspot.track(clip, true_box(25), frame=25, start=20, stop=30, tracker=Oracle)
    assert [row.frame for row in rows] == list(range(20, 30))


def test_between_two_boxes_both_count():
    rows = follow(Target("a", {10: shifted(10), 20: shifted(20, 5)}))
    offsets = [row.box.x - true_box(row.frame)[0] for row in rows]
    assert offsets == pytest.approx(np.interp(range(60), [10, 20], [0, 5]))


class Fooled(Oracle):
    """Jumps to a look-alike for good when it passes frame 33, and stays sure of itself."""

    def _start(self, picture, box):
        super()._start(picture, box)
        self.side = number_of(picture) < 33

    def _follow(self, picture):
        if (number_of(picture) < 33) == self.side:
            return super()._follow(picture)
        return Result(Box(0, 100, 10, 10), 0.6, State.TRACKED)


def test_a_correction_repairs_the_frames_before_it():
    assert follow(Target("a", {0: true_box(0)}), tracker=Fooled)[40].box != true_box(40)
    rows = follow(Target("a", {0: true_box(0), 50: true_box(50)}), tracker=Fooled)
    assert [row.box for row in rows] == [true_box(frame) for frame in range(60)]


def test_absent_frames_have_no_box_and_each_side_follows_its_own_box():
    rows = follow(Target("a", {0: shifted(0), 40: shifted(40, 3)}, absent=[range(10, 20), range(50, 55)]))
    absent = [*range(10, 20), *range(50, 55)]
    assert [row.frame for row in rows if row.state == "absent"] == absent
    assert [row.box for row in rows] == [None if n in absent else shifted(n, 3 * (n > 10)) for n in range(60)]


@pytest.mark.parametrize("seed", range(25))
def test_targets_together_equal_their_solo_runs(seed):
    random = np.random.default_rng(seed)
    targets = [random_target(random, name) for name in "abc"]
    rows = follow(*targets, tracker=Fooled)
    assert [(row.frame, row.id) for row in rows] == list(itertools.product(range(60), "abc"))
    for target in targets:
        solo = follow(target, tracker=Fooled)
        assert [row for row in rows if row.id == target.name] == solo
        assert {row.frame: row.box for row in solo if row.state == "given"} == target.boxes


def test_updates_come_as_they_are_computed(clip):
    updates = TrackingRun(open_video(clip), [Target("a", {30: true_box(30)})], tracker=Oracle).updates()
    assert [row.frame for row in itertools.islice(updates, 3)] == [29, 28, 27]
    updates.close()


def test_many_targets_read_each_frame_once_and_lazily():
    taken = []
    frames = (taken.append(index) or frame for index, frame in enumerate(FRAMES))
    rows = followspot.track(frames, {name: true_box(0) for name in "abcdefghij"}, tracker=Oracle)
    assert [row.id for row in itertools.islice(rows, 20)] == list("abcdefghij") * 2
    assert taken == [0, 1]
    assert len(list(rows)) == 580
    assert taken == list(range(60))


@pytest.mark.parametrize(
    "convert",
    [Image.fromarray, lambda rgb: rgb[..., 1], lambda rgb: rgb.astype("u2") * 257, lambda rgb: rgb[..., [0, 1, 2, 0]]],
)
def test_any_kind_of_image_is_a_frame(convert):
    rows = followspot.track(map(convert, FRAMES[:5]), true_box(0), tracker=Oracle, fps=10)
    assert [(row.time, row.box) for row in rows] == [(n / 10, true_box(n)) for n in range(5)]


class Still(Tracker):
    def _start(self, picture, box):
        self.result = Result(box, 1.0, State.TRACKED)

    def _follow(self, picture):
        return self.result


def test_memory_stays_flat_while_rows_wait(monkeypatch):
    monkeypatch.setattr("followspot.engine.row_store._MOST_IN_MEMORY", 1000)

    def peak(count):
        video = as_video([np.zeros((8, 8, 3), np.uint8)] * count)
        target = Target("a", {count // 2: (0, 0, 2, 2), count - 1: (4, 4, 2, 2)})
        rows = followspot.track(video, targets=[target], tracker=Still)
        tracemalloc.start()
        assert sum(1 for _ in rows) == count
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(6000)  # fills CPython's store of spare tuples, which would count as growth
    assert peak(3000) < peak(300) + 30_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"box": (1, 2, float("nan"), 4)}, "not a finite number"),
        ({"box": (1, 2, 0, 4)}, "no area"),
        ({"box": (500, 2, 3, 4)}, "500,2,3,4 lies outside the 192x128 frame"),
        ({"box": (150, 90, 190, 120)}, "two corners, give 150,90,40,30"),
        ({"box": {"a": (1, 2, 3, 4), "b": (500, 2, 3, 4)}}, "target 'b', frame 0: box"),
        ({"box": (1, 2, 3, 4), "frame": 60}, "no frame 60: its frames are 0 to 59"),
        ({"box": (1, 2, 3, 4), "frame": -1}, "whole number from 0"),
        ({"box": (1, 2, 3, 4), "start": 5}, "no box from frame 5"),
        ({"box": (1, 2, 3, 4), "start": 5, "stop": 5}, "range is empty"),
        ({"box": (1, 2, 3, 4), "tracker": "nope"}, "unknown tracker 'nope'; choose from"),
        ({"box": (1, 2, 3, 4), "fps": 0}, "rate must be above 0"),
        ({"box": (0.4, 0.5, 0.1, 0.2)}, "not shares of the frame"),
        ({"box": (1, 2, 3, 4), "tracker": Oracle, "rate": 2}, "no option 'rate'; it takes none"),
        ({"box": dict.fromkeys(range(1001), (1, 2, 3, 4))}, "more than 1000 targets"),
        ({"box": {"a\nb": (1, 2, 3, 4)}}, "printable"),
        ({"targets": [Target("a", {0: (1, 2, 3, 4)})] * 2}, "two targets are named 'a'"),
        ({}, "either a box or targets"),
    ],
)
def test_bad_input_is_refused_before_any_row_is_taken(clip, arguments, message):
    with pytest.raises(InputError, match=message):
        followspot.track(clip, **{"tracker": Oracle, **arguments})


def test_frames_that_pass_once_are_tracked_forwards_only():
    with pytest.raises(InputError, match="backwards from the box on frame 5"):
        followspot.track(iter(FRAMES), true_box(5), frame=5, tracker=Oracle)
    rows = follow(Target("a", {5: shifted(5), 9: shifted(9, 2)}), video=iter(FRAMES), start=5)
    assert [row.box for row in rows] == [shifted(n, 2 * (n >= 9)) for n in range(5, 60)]
    with pytest.raises(InputError, match="ends before the box on frame 70"):
        follow(Target("a", {0: shifted(0), 70: shifted(9)}), video=iter(FRAMES))


def test_options_reach_a_tracker_class_of_ones_own(clip):
    made = []

    class Plain(Oracle):
        def __init__(self, rate=1):
            made.append(rate)

    class Threaded(Oracle):
        def __init__(self, rate=1, threads=None):
            made.append((rate, threads))

    for tracker in Plain, Threaded:
        followspot.track(clip, true_box(0), tracker=tracker, rate=3, threads=2)
    assert made == [3, (3, 2)]
