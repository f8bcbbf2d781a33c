import numpy as np
import pytest
from evaluation.samples import SIZE, find_red, path_of, write_sequence
from numpy.testing import assert_array_equal

from followspot.datasets import load_sequences
from followspot.errors import InputError
from followspot.evaluation.predictions import Prediction
from followspot.evaluation.scores import Trial, long_term, one_pass
from followspot.evaluation.splicing import EVENTS, PARTLY_HIDDEN, splice
from followspot.runs import runs_of


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("footage"), np.random.default_rng(0)
    for number in range(6):
        size = random.integers(3, 60, 2)
        corners = random.integers(0, SIZE - size) + random.integers(-6, 7, (14, 2)).cumsum(0)
        write_sequence(folder / f"red{number}", np.hstack([corners.clip(0, SIZE - size), [size] * 14]), number)
    write_sequence(folder / "scenery", np.full((12, 4), np.nan))
    (folder / "scenery/groundtruth.txt").write_text("1,1,5,5\n" * 12)
    return load_sequences(folder)


@pytest.mark.parametrize("number", range(6))
def test_an_absent_target_is_out_of_sight_and_a_visible_one_is_in_its_box(dataset, number):
    sequence = splice(dataset[number], dataset)
    assert all(len(runs_of(sequence.tags[kind])) == 1 for kind in EVENTS)
    for index, (frame, box) in enumerate(zip(sequence.frames(), sequence.boxes, strict=True)):
        assert frame.shape == (96, 128, 3)
        if not sequence.tags[PARTLY_HIDDEN][index]:
            assert find_red(frame) == (tuple(box) if sequence.visible[index] else None), index
    (away,) = runs_of(sequence.tags["exit"])
    start, stop = away.start, away.stop
    assert sequence.visible[stop:].sum() >= 30
    before, after = (
        sequence.boxes[:start][sequence.visible[:start]][-1],
        sequence.boxes[stop:][sequence.visible[stop:]][0],
    )
    assert abs(before[0] - after[0]) > (SIZE[0] - before[2]) / 2


def test_it_is_the_same_every_time_and_works_on_one_sequence(dataset):
    first, second = (splice(dataset[0], dataset[:1]) for _ in range(2))
    assert_array_equal([frame[:, :] for frame in first.frames()], [frame[:, :] for frame in second.frames()])
    assert not first.tags["cut"].any()


def test_it_needs_labelled_footage(tmp_path):
    write_sequence(tmp_path, path_of(5))
    with pytest.raises(InputError, match="10 labelled frames"):
        splice(*load_sequences(tmp_path), [])


@pytest.mark.parametrize(("notices", "returns", "is_in_time"), [(3, 29, True), (4, 30, False)])
def test_three_frames_to_notice_and_thirty_to_find(dataset, notices, returns, is_in_time):
    sequence = splice(dataset[0], dataset)
    lost = np.zeros(len(sequence), bool)
    for kind in EVENTS:
        (event,) = runs_of(sequence.tags[kind])
        lost[event.start + notices : event.stop + sequence.visible[event.stop :].argmax() + returns] = True
    scores = long_term([Trial(sequence, [Prediction(sequence.boxes, confidence=1.0 - lost, lost=lost)])])
    assert (scores["flagged"] == 1, scores["found"]) == (is_in_time, is_in_time)
    assert scores["false_lost"] == pytest.approx(4 * returns / (sequence.visible.sum() - 1))


def test_sure_and_wrong_frames_and_needless_doubt_are_counted(dataset):
    sequence = dataset[0]
    boxes, confidence, lost = sequence.boxes.copy(), np.ones(len(sequence)), np.zeros(len(sequence), bool)
    boxes[1:6, 0] += 500
    confidence[[1, 2, 7]], lost[[3, 8]] = (0.69, 0.7, 0.5), True
    scores = one_pass([Trial(sequence, [Prediction(boxes, confidence=confidence, lost=lost)])])
    assert scores["sure_and_wrong"] == pytest.approx(3 / (len(sequence) - 1))
    assert scores["needless_doubt"] == pytest.approx(2 / (len(sequence) - 6))
