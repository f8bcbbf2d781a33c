"""Telling the user where to look: each target's doubtful stretches."""

from collections.abc import Mapping, Sequence

from followspot.targets.spans import describe_spans
from followspot.targets.tracks import Tracks

_MOST_NAMED = 12  # stretches in a line


def describe_doubts(doubts: Tracks | Mapping[str, Sequence[range]]) -> list[str]:
    """A line for each target that has doubtful frames. It takes tracks, or those frames by target."""
    if isinstance(doubts, Tracks):
        doubts = {track.name: track.doubtful().spans() for track in doubts.tracks}
    return [
        f"Check target {name!r}: it is doubtful on frames {describe_spans(spans, _MOST_NAMED)}"
        for name, spans in doubts.items()
        if spans
    ]
