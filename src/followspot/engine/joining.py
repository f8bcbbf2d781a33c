"""One track from two: the stretch between two given boxes is followed from both ends."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from followspot.boxes import Box, iou
from followspot.engine.disputes import agree, disputed
from followspot.engine.row_store import RowStore
from followspot.engine.sweeping import Step
from followspot.targets import Row, State

NEARNESS = 0.1  # the confidence that standing next to its own box is worth to a tracker


def join_legs(
    steps: Generator[Step, None, None], names: Sequence[str], start: int, cuts: Sequence[int]
) -> Generator[tuple[Row, bool], None, None]:
    """Each row, and whether it is final. That of a shared backward leg is not: it is joined with the forward one.

    `cuts` is complete by the time that the forward rows come.
    """
    joiners: dict[str, _Joiner] = {}
    with closing(steps), closing(RowStore(names, start)) as forward, closing(RowStore(names, start)) as backward:
        for leg, row in (each for step in steps for each in step):
            if leg.frames.step < 0:
                if leg.is_shared:
                    backward.put(row)
                if row.state is not State.GIVEN:  # that row belongs to the forward leg
                    yield row, not leg.is_shared
            elif row.state is State.GIVEN:
                joiners[leg.name] = _Joiner(leg.name, row.frame, leg.frames.stop, forward, backward, cuts)
                yield row, True
            elif leg.is_shared:
                yield from ((joined, True) for joined in joiners[leg.name].add(row))
            else:
                yield row, True


class _Joiner:
    """Takes the forward rows of the frames between `before` and `after` in order, and gives the final ones.

    Where the two agree, their boxes are blended, each counting more near its own end. Where they don't, one has gone
    astray, and a blend would be on neither object: the track changes from the forward to the backward one once, at the
    frame that keeps the most confidence, and those frames are doubtful.
    """

    def __init__(
        self, name: str, before: int, after: int, forward: RowStore, backward: RowStore, cuts: Sequence[int]
    ) -> None:
        self._name, self._before, self._after = name, before, after
        self._forward, self._backward = forward, backward
        self._first_open = before + 1
        inside = [cut for cut in cuts if before < cut <= after]
        self._cuts = (min(inside), max(inside)) if inside else None

    def add(self, ahead: Row) -> Iterator[Row]:
        behind = self._backward.get(self._name, ahead.frame)
        assert behind
        if joined := self._agreed(ahead, behind):
            yield from self._settle(ahead.frame)
            yield joined
            self._first_open = ahead.frame + 1
            return
        self._forward.put(ahead)
        if ahead.frame + 1 == self._after:
            yield from self._settle(self._after)

    def _agreed(self, ahead: Row, behind: Row) -> Row | None:
        assert ahead.box and behind.box
        share = self._share(ahead.frame)
        if share in (0, 1):  # a box from another shot may well be of another size
            own = behind if share else ahead
            if own.state is not State.LOST and iou(ahead.box, behind.box) > 0.05:
                return own
        return _blend(ahead, behind, share) if agree(ahead, behind) else None

    def _share(self, frame: int) -> float:
        """The backward leg's say. In the shot of one box, the leg that has come across a cut has none."""
        if self._cuts and not self._cuts[0] <= frame < self._cuts[1]:
            return float(frame >= self._cuts[1])
        return (frame - self._before) / (self._after - self._before)

    def _settle(self, stop: int) -> Iterator[Row]:
        """Decides the run of disagreeing frames that ends before `stop`."""
        frames = range(self._first_open, stop)
        # A tracker that arrives at the user's box somewhere else is known to be wrong, however sure it is.
        trust_ahead = 0.5 if stop == self._after else 1
        trust_behind = 0.5 if frames.start == self._before + 1 else 1
        gain = best_gain = 0.0
        switch = frames.start
        for frame in frames:
            (ahead, behind), share = self._pair(frame), self._share(frame)
            gain += trust_ahead * _support(ahead, 1 - share) - trust_behind * _support(behind, share)
            if gain > best_gain:
                best_gain, switch = gain, frame + 1
        for frame in frames:
            yield disputed(*self._pair(frame)[:: -1 if frame >= switch else 1])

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
    # Two passes that find the same object bear each other out.
    return ahead._replace(box=box, confidence=max(ahead.confidence, behind.confidence))
