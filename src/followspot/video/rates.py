"""Which frame rate to believe. Where a header has none, FFmpeg may offer the time base, such as 1000, in its place."""

from collections.abc import Sequence

import av
import numpy as np
from av.format import Flags

_HELD_BACK = 8  # the last frames of a sample may lack neighbours that are stored later
_SLACK = 1.25


def has_timestamps(stream: av.VideoStream) -> bool:
    """FFmpeg makes up those of a bare stream, and does so rightly only for MPEG-2."""
    is_bare = stream.container.format.flags & Flags.no_timestamps.value
    return not is_bare or stream.codec_context.name == "mpeg2video"


def frame_rate(stream: av.VideoStream, stamps: Sequence[int | None]) -> tuple[float | None, bool]:
    """The stated rate that the first packets' timestamps bear out, and True; or else their own rate, and False."""
    if not has_timestamps(stream):
        return float(stream.codec_rate) if stream.codec_rate else None, True
    stated = [float(rate) for rate in (stream.average_rate, stream.guessed_rate, stream.codec_rate) if rate]
    shown = [] if None in stamps else sorted({stamp or 0 for stamp in stamps})
    if len(shown) < 2:
        return next(iter(stated), None), True
    tick = float(stream.time_base)
    gaps = np.diff(shown[: max(len(shown) - _HELD_BACK, 2 * _HELD_BACK)]) * tick
    steady = [rate for rate in stated if abs(len(gaps) / rate - gaps.sum()) <= 1.5 * tick]
    # A recording that skips frames still reaches its rate now and then.
    short, usual = np.sort(gaps)[[len(gaps) // 10, len(gaps) // 2]]
    reached = [rate for rate in stated if rate * short <= _SLACK and rate * usual >= 1 / _SLACK]
    return ((steady or reached)[0], True) if steady or reached else (float(1 / gaps.mean()), False)
