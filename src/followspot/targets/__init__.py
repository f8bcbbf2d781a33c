"""The model: the targets that a user gives, the edits to them, and the rows that tracking makes of them."""

from followspot.targets.moments import Timed, parse_absence, parse_moment, parse_range, parse_seconds, split_name
from followspot.targets.rows import STATES, Row, Track, TrackBuffer, rounded_box
from followspot.targets.spans import END, describe_spans, gaps, united, within
from followspot.targets.target import (
    MAX_FRAME,
    Target,
    as_confidence,
    as_frame,
    as_name,
    as_time,
    check_target_count,
    check_targets,
    numbered,
)
from followspot.targets.tracks import Tracks
from followspot.trackers.base import State
