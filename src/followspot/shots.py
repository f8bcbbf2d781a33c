"""A clip's shots, as far as they matter to its tracks."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import pairwise

import numpy as np

from followspot.cuts import CutDetector
from followspot.targets import Track, gaps, united
from followspot.video import DamagedVideoError, Video

_RUN_UP = 4  # frames in which the detector learns how much the picture usually changes


def shots_of(video: Video, tracks: Iterable[Track], reach: int = 1, jolt: float = 0.1) -> list[range]:
    """The clip, split at every cut within `reach` frames of where a track is not sure, or jolts.

    A `jolt` is a change in a box's motion, as a share of its longer side. Elsewhere there is next to nothing that could
    be carried across a cut, so those frames are not decoded.
    """
    spans = [span for track in tracks for span in _breaks_in(track, video.count, jolt)]
    spans = [range(max(span.start - reach - _RUN_UP, 0), min(span.stop + reach, video.count)) for span in spans]
    passes: list[range] = []
    for span in united(spans):
        is_on_the_way = passes and video.key_before(span.start) <= passes[-1].stop
        passes.append(range(passes.pop().start, span.stop) if is_on_the_way else span)
    cuts = [cut for span in passes for cut in cuts_in(video, span)]
    return [range(*ends) for ends in pairwise([0, *cuts, video.count])]


def _breaks_in(track: Track, count: int, jolt: float) -> Iterator[range]:
    sure = track.sure()
    yield from gaps(sure.spans(), count)
    for segment in sure.segments():
        corners = np.hstack([segment.boxes[:, :2], segment.boxes[:, :2] + segment.boxes[:, 2:]])
        jolts = np.abs(np.diff(corners, 2, axis=0)).max(1) > jolt * segment.boxes[1:-1, 2:].max(1)
        yield from (range(frame, frame + 2) for frame in segment.frames[1:-1][jolts].tolist())


def cuts_in(video: Video, span: range) -> Iterator[int]:
    detector = CutDetector()
    with (
        suppress(DamagedVideoError),
        closing(video.for_tracking().frames(span.start, span.stop)) as frames,
    ):  # reported by its user
        yield from (frame.index for frame in frames if detector.is_cut(frame))
