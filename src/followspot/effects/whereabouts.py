"""Every place where a target may be, frame by frame: what a blur has to hide.

Where the target is sure, that is its box. From there it can only get so far in a given time, so in a doubtful stretch
it is within reach of both ends. Areas are left, top, right and bottom.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from followspot.doubt import SURE
from followspot.effects.shapes import OUTWARDS
from followspot.runs import runs_of
from followspot.targets import State, Track, gaps, united, within
from followspot.targets.curves import Values

_SHORTEST_FIND = 0.7  # seconds of sure frames between two losses, below which they may be of a look-alike
_SLIPPING = 0.15  # seconds beside a loss in which a box may already be sliding off
_MEMORY = 0.3  # seconds over which speed is taken
_SIZE_MEMORY = 2.0  # seconds; a box shrinks when its target is partly covered
_SIDES = 0.08, 0.25  # of the picture; a smaller or a larger target moves about as far as one of that size
_WANDERING = 2.0  # sides that a target may stray in its first second out of sight; it grows with the root of time
_MOMENTUM = 0.5  # seconds for which it may keep its last speed, or the top speed that it has shown
_TOP_PERCENTILE = 90
_DOUBT = 0.6  # sides by which a box with no confidence at all is widened
_FOUND_AGAIN = 0.15  # sides by which a box is widened after a loss or a cut, where its size was guessed anew
_STEADY = 1.0  # seconds for which a doubtful find has to last, to be a better guess than the whole picture
_STEADY_REACH = 2.0  # seconds of wandering around it, since it may be a neighbour
_LEAVING = 1.0  # seconds within which a target at the edge would be wholly outside, if it is to count as leaving
_MOST_OF_PICTURE = 0.9  # beyond this share, an area is no guess at all
_EVERYWHERE = np.array([-np.inf, -np.inf, np.inf, np.inf])


class Area(NamedTuple):
    corners: Values
    side: float  # the target's longer one


@dataclass(frozen=True)
class Whereabouts:
    doubtful: tuple[range, ...]  # where the track alone is not believed
    unknown: tuple[range, ...]  # where the target may be anywhere
    _frames: NDArray[np.int64]  # rising, with one entry for each area
    _areas: Values  # corners and side

    @classmethod
    def of(
        cls, track: Track, shots: list[range], size: tuple[int, int], fps: float, *, only_guesses: bool = False
    ) -> "Whereabouts":
        """Nothing is carried across a cut, or across frames in which the target is marked absent."""
        present = gaps(track.target.absent, shots[-1].stop)
        doubtful, unknown, tables = [], [], [np.empty((0, 6))]
        for part in (part for shot in shots for part in within(present, shot) if part):
            stretch = _Stretch(track, part, size, fps)
            doubtful += runs_of(~stretch.is_believed, part.start)
            layers = [stretch.guesses()]
            if not only_guesses:
                layers += list(reaches := stretch.reaches())
                unknown += runs_of(stretch.fills_picture(reaches), part.start)
            tables += [np.column_stack([part, layer])[np.isfinite(layer).all(1)] for layer in layers]
        table = np.concatenate(tables)
        table = table[np.argsort(table[:, 0], kind="stable")]
        return cls(united(doubtful), united(unknown), table[:, 0].astype(np.int64), table[:, 1:])

    def at(self, frame: int) -> list[Area]:
        """The track's own box comes first, if it has one."""
        start, stop = np.searchsorted(self._frames, [frame, frame + 1])
        return [Area(row[:4], row[4]) for row in self._areas[start:stop]]


class _Stretch:
    """A target's rows over frames with no cut or absence, as arrays with NaN where there is no row."""

    def __init__(self, track: Track, frames: range, size: tuple[int, int], fps: float) -> None:
        rows, self._size, self._fps = track.between(frames.start, frames.stop), size, fps
        places, count = rows.frames - frames.start, len(frames)
        self._corners, self._confidences = np.full((count, 4), np.nan), np.zeros(count)
        self._corners[places] = np.hstack([rows.boxes[:, :2], rows.boxes[:, :2] + rows.boxes[:, 2:]])
        found = rows.found()
        is_given = np.isin(frames, rows.only(State.GIVEN).frames)
        self._is_followed = np.isin(frames, found.frames)
        self._confidences[found.frames - frames.start] = found.confidences
        self._confidences[is_given] = 1

        self.is_believed = self._confidences >= SURE
        self._is_anchor = self.is_believed.copy()
        self._widening = _DOUBT * (1 - self._confidences)
        self._is_steady = np.zeros(count, bool)
        for find in self._finds():
            self._is_steady[find.start : find.stop] = len(find) >= _STEADY * fps
            self._judge(find, bool(is_given[find.start : find.stop].any()), bool(track.target.boxes))
        self._is_anchor |= is_given
        steps = self._steps(self._is_anchor)
        self._top_speed = fps * np.percentile([0, *steps[~np.isnan(steps)]], _TOP_PERCENTILE)

    def _finds(self) -> list[range]:
        """Frames in which one thing is followed: they end at a loss, and where the box leaps to something else."""
        steps = self._steps(self._is_followed)
        around = np.pad(steps, 1, constant_values=np.nan)
        sides = (self._corners[1:, 2:] - self._corners[1:, :2]).max(1)
        leaps = 1 + np.flatnonzero(steps > sides + 2 * np.fmin(around[:-2], around[2:]))
        edges = np.union1d([0, *leaps, len(self._corners)], np.flatnonzero(np.diff(self._is_followed)) + 1)
        return [range(*ends) for ends in pairwise(edges.astype(int).tolist()) if self._is_followed[ends[0]]]

    def _judge(self, find: range, is_given: bool, was_given_elsewhere: bool) -> None:
        here, slipping = slice(find.start, find.stop), round(_SLIPPING * self._fps)
        is_after_loss, is_before_loss = find.start > 0, find.stop < len(self._corners)
        if was_given_elsewhere and not is_given:
            self._widening[here] += _FOUND_AGAIN
        is_short = self.is_believed[here].sum() < _SHORTEST_FIND * self._fps
        if is_short and is_after_loss and is_before_loss and not is_given:
            self.is_believed[here] = self._is_anchor[here] = self._is_followed[here] = False
        elif len(find) > 3 * slipping:
            self._is_anchor[find.start : find.start + slipping * is_after_loss] = False
            self._is_anchor[find.stop - slipping * is_before_loss : find.stop] = False

    def _steps(self, wanted: NDArray[np.bool_]) -> Values:
        """Pixels from each frame to the next, or NaN unless both are wanted."""
        centres = np.where(wanted[:, None], self._corners[:, :2] + self._corners[:, 2:], np.nan) / 2
        return np.hypot(*np.diff(centres, axis=0).T)

    def guesses(self) -> Values:
        """The track's boxes, widened by their doubt, their speed, and the size that they had a moment apart."""
        corners = self._corners
        centres, sizes = (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]
        followed = np.where(self._is_followed[:, None], np.hstack([centres, sizes]), np.nan)
        sizes = np.fmax(sizes, _greatest(followed[:, 2:], round(_SIZE_MEMORY * self._fps)))
        steps = np.abs(np.diff(followed[:, :2], axis=0, prepend=np.nan, append=np.nan))
        blur = np.nan_to_num(np.fmax(steps[:-1], steps[1:])) / 2
        sides = sizes.max(1, keepdims=True)
        halves = sizes / 2 + np.minimum(blur, sides) + self._widening[:, None] * sides
        return np.hstack([centres - halves, centres + halves, sides])

    def reaches(self) -> Values:
        """Up to two areas for each frame that is not an anchor."""
        areas = np.full((2, len(self._corners), 5), np.nan)
        for gap in runs_of(~self._is_anchor):
            here = areas[:, gap.start : gap.stop]
            ends = [(end, way) for end, way in ((gap.start - 1, 1), (gap.stop, -1)) if 0 <= end < len(self._corners)]
            exits = [self._exit(end, way, gap) for end, way in ends]
            cones = [self._cone(gap, *end, last) for end, last in zip(ends, exits, strict=True)]
            if not cones:
                here[0] = [*_EVERYWHERE, 0]
            elif exits.count(None) == 2:  # it is within reach of both
                here[0] = np.minimum(*cones)
                here[0, :, :2] = np.maximum(*cones)[:, :2]
            else:
                here[: len(cones)] = cones
                if exits == [None]:  # where nobody has looked for it, and nothing says where it ends up
                    here[0, np.isnan(self._corners[gap.start : gap.stop, 0])] = [*_EVERYWHERE, 0]
            if (is_better := self.fills_picture(here) & self._is_steady[gap.start : gap.stop]).any():
                here[0, is_better] = self._surroundings(self._corners[gap.start : gap.stop][is_better], _STEADY_REACH)
                here[1, is_better] = self._surroundings(self._corners[[ends[0][0]]], _SLIPPING) if ends else np.nan
        return areas

    def fills_picture(self, areas: Values) -> NDArray[np.bool_]:
        shown = np.diff(areas[..., :4].reshape(2, -1, 2, 2).clip(0, self._size), axis=2).prod((2, 3))
        return np.asarray(np.fmax(*shown) > _MOST_OF_PICTURE * np.prod(self._size))

    def _surroundings(self, corners: Values, seconds: Values | float) -> Values:
        """Where a target with these corners may have wandered to."""
        sides = (corners[:, 2:] - corners[:, :2]).max(1, keepdims=True)
        far = _WANDERING * np.clip(sides, *np.multiply(_SIDES, max(self._size))) * np.sqrt(seconds)
        return np.hstack([corners + OUTWARDS * far, np.broadcast_to(sides, far.shape)])

    def _cone(self, gap: range, anchor: int, way: int, exit: int | None) -> Values:
        """How far the target can have got from an anchor. Time counts for less while it is still being followed."""
        here, corners = slice(gap.start, gap.stop), self._corners[anchor]
        doubt = np.where(self._is_followed[here], 1 - self._confidences[here], 1) ** 2
        seconds = np.cumsum(doubt[::way])[::way, None] / self._fps
        if exit is not None:
            return self._surroundings(self._corners[[exit]], np.minimum(seconds, _SLIPPING))
        cone = self._surroundings(corners[None], seconds)
        speed = max(np.hypot(*self._velocity(anchor, way)), self._top_speed)
        far = np.abs(cone[:, :4] - corners) + speed * np.minimum(seconds, _MOMENTUM)
        if 0 <= (other := anchor + way * (len(gap) + 1)) < len(self._corners):  # it may have got there early
            share = np.minimum(2 * seconds / max(seconds.max(), 1e-9), 1)
            far = np.maximum(far, share * (np.abs(self._corners[other] - corners) + cone[:, 4:] / 2))
        return np.hstack([corners + OUTWARDS * far, cone[:, 4:]])

    def _velocity(self, place: int, way: int) -> Values:
        """Pixels a second as the target arrives at this frame, going forwards (1) or backwards (-1) in time."""
        earlier = place
        while abs(place - earlier) < _MEMORY * self._fps and 0 <= earlier - way < len(self._corners):
            if not self._is_followed[earlier - way]:
                break
            earlier -= way
        moved = (self._corners[place] - self._corners[earlier]).reshape(2, 2).mean(0)
        return moved * self._fps / max(abs(place - earlier), 1)

    def _exit(self, anchor: int, way: int, gap: range) -> int | None:
        """The frame on which the target is last seen, if it is then on its way out of the picture."""
        last = anchor
        while last + way in gap and self._is_followed[last + way]:
            last += way
        if last + way not in gap:
            return None
        motion = np.tile(self._velocity(last, way), 2)
        soon, later = (self._corners[last] + motion * seconds for seconds in (_SLIPPING, _LEAVING))
        leaves = ((soon[:2] < 0) & (later[2:] < 0)) | ((soon[2:] > self._size) & (later[:2] > self._size))
        return last if leaves.any() else None


def _greatest(values: Values, radius: int) -> Values:
    """Within `radius` rows, passing over NaN."""
    padded = np.pad(values, ((radius, radius), (0, 0)), constant_values=np.nan)
    return np.fmax.reduce(sliding_window_view(padded, 2 * radius + 1, axis=0), axis=-1)
