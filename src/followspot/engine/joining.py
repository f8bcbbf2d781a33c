"""One track from two: the stretch between two given boxes is followed from both ends."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from followspot.boxes import Box, iou
from followspot.engine.row_store import RowStore
from followspot.engine.sweeping import Step
from followspot.targets import Row, State

AGREEMENT = 0.5  # IoU from which two boxes are taken for the same object
NEARNESS = 0.25  # the confidence that standing next to its own box is worth to a tracker


def join_legs(
    steps: Generator[Step, None, None], names: Sequence[str], start: int
) -> Generator[tuple[Row, bool], None, None]:
    """Each row, and whether it is final. That of a shared backward leg is not: it is joined with the forward one."""
    joiners: dict[str, _Joiner] = {}
    with closing(steps), closing(RowStore(names, start)) as forward, closing(RowStore(names, start)) as backward:
        for leg, row in (each for step in steps for each in step):
            if leg.frames.step < 0:
                if leg.is_shared:
                    backward.put(row)
                if row.state is not State.GIVEN:  # that row belongs to the forward leg
                    yield row, not leg.is_shared
            elif row.state is State.GIVEN:
                joiners[leg.name] = _Joiner(leg.name, row.frame, leg.frames.stop, forward, backward)
                yield row, True
            elif leg.is_shared:
                yield from ((joined, True) for joined in joiners[leg.name].add(row))
            else:
                yield row, True


class _Joiner:
    """Takes the forward rows of the frames between `before` and `after` in order, and gives the final ones.

    Where the two agree, their boxes are blended, each counting more near its own end. Where they don't, one has gone
    astray, and a blend would be on neither object: the track changes from the forward to the backward one once, at the
    frame that keeps the most confidence.
    """

    def __init__(self, name: str, before: int, after: int, forward: RowStore, backward: RowStore) -> None:
        self._name, self._before, self._after = name, before, after
        self._forward, self._backward = forward, backward
        self._first_open = before + 1

    def add(self, ahead: Row) -> Iterator[Row]:
        behind = self._backward.get(self._name, ahead.frame)
        assert behind and behind.box and ahead.box
        share = (ahead.frame - self._before) / (self._after - self._before)
        if iou(ahead.box, behind.box) >= AGREEMENT:
            yield from self._settle(ahead.frame)
            yield _blend(ahead, behind, share)
            self._first_open = ahead.frame + 1
            return
        self._forward.put(ahead)
        if ahead.frame + 1 == self._after:
            yield from self._settle(self._after)

    def _settle(self, stop: int) -> Iterator[Row]:
        """Decides the run of disagreeing frames that ends before `stop`."""
        frames = range(self._first_open, stop)
        # A tracker that arrives at the user's box somewhere else is known to be wrong, however sure it is.
        trust_ahead = 0.5 if stop == self._after else 1
        trust_behind = 0.5 if frames.start == self._before + 1 else 1
        gain = best_gain = 0.0
        switch = frames.start
        for frame in frames:
            ahead, behind = self._pair(frame)
            share = (frame - self._before) / (self._after - self._before)
            gain += trust_ahead * _support(ahead, 1 - share) - trust_behind * _support(behind, share)
            if gain > best_gain:
                best_gain, switch = gain, frame + 1
        for frame in frames:
            yield self._pair(frame)[frame >= switch]

    def _pair(self, frame: int) -> tuple[Row, Row]:
        ahead, behind = self._forward.get(self._name, frame), self._backward.get(self._name, frame)
        assert ahead and behind
        return ahead, behind


def _support(row: Row, nearness: float) -> float:
    return (0 if row.state is State.LOST else row.confidence) + NEARNESS * nearness


def _blend(ahead: Row, behind: Row, share: float) -> Row:
    if ahead.state is not behind.state:
        return behind if ahead.state is State.LOST else ahead
    assert ahead.box and behind.box
    box = Box(*(first + share * (second - first) for first, second in zip(ahead.box, behind.box, strict=True)))
    return ahead._replace(box=box, confidence=ahead.confidence + share * (behind.confidence - ahead.confidence))
