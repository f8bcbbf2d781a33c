"""Sets of frames, held as ranges in order."""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from followspot.errors import InputError

END = sys.maxsize  # as a range's stop: to the end of the video


def united(spans: Iterable[range]) -> tuple[range, ...]:
    """The same frames as few ranges as possible, in order."""
    spans = list(spans)
    if not all(isinstance(span, range) and span.step == 1 for span in spans):
        raise InputError("stretches of frames are ranges, such as [range(100, 150)]")
    joined: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return tuple(joined)


def within(spans: Sequence[range], frames: range) -> tuple[range, ...]:
    """The parts of united `spans` that lie in `frames`."""
    first = bisect_right(spans, frames.start, key=lambda span: span.stop)
    last = bisect_right(spans, frames.stop - 1, key=lambda span: span.start)
    return tuple(range(max(span.start, frames.start), min(span.stop, frames.stop)) for span in spans[first:last])


def gaps(spans: Iterable[range], count: int) -> tuple[range, ...]:
    """The frames below `count` that are in none of `spans`."""
    covered = within(united(spans), range(count))
    return united(map(range, [0, *(span.stop for span in covered)], [*(span.start for span in covered), count]))


def describe_spans(spans: Sequence[range], most: int | None = None) -> str:
    """Such as '3, 10-25 and 4 more'."""
    listed = ", ".join(f"{span.start}-{span[-1]}" if len(span) > 1 else str(span.start) for span in spans[:most])
    return listed + (f" and {len(spans) - most} more" if most and len(spans) > most else "")
