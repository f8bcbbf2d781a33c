"""All that is measured of a clip, as a summary and as flat tables."""

from functools import cached_property
from itertools import combinations
from typing import Any

from followspot.errors import InputError
from followspot.measuring import tables
from followspot.measuring.calibration import Calibration
from followspot.measuring.clock import Clock
from followspot.measuring.jumps import cuts_at_jumps
from followspot.measuring.motion import Motion, motion_of
from followspot.measuring.settings import Settings
from followspot.measuring.tables import Table
from followspot.measuring.totals import pair_totals, target_totals
from followspot.targets import Tracks
from followspot.video import Video

MOST_PAIRED = 25  # targets; pairs grow with the square of their number


class Measurements:
    """What `measure` gives. `summary` is what `--json` prints.

    `frames`, `targets`, `zones` and `pairs` are flat tables: dictionaries of columns, which `pandas.DataFrame` takes.
    """

    def __init__(
        self,
        tracks: Tracks,
        video: Video | None,
        settings: Settings,
        frames: range,
        is_cut: dict[int, bool] | None = None,
    ) -> None:
        self.video, self.settings, self.unit = video, settings, settings.unit
        self.pixel_aspect = aspect = float(video.pixel_aspect) if video else 1.0
        settings.check_in_frame((video.width, video.height) if video else None, aspect)
        self.calibration = Calibration.of(settings.scale, settings.origin, video.height if video else None, aspect)
        self.clock = Clock.of(tracks, video, settings.capture_rate)
        count = video.count if video else tracks.last_frame + 1
        self.range = range(frames.start, min(frames.stop, count))
        if not self.range:
            raise InputError(f"there are no frames from `start` to the end asked for; the clip has 0 to {count - 1}")
        tracks = Tracks([track.between(self.range.start, self.range.stop) for track in tracks.tracks])
        self.cuts = cuts_at_jumps(tracks, video, {} if is_cut is None else is_cut) if video else []
        self.motions = [
            motion_of(track, settings, self.clock, self.calibration, self.cuts, aspect) for track in tracks.tracks
        ]

    @property
    def paired(self) -> list[Motion]:
        return self.motions if 2 <= len(self.motions) <= MOST_PAIRED else []

    @cached_property
    def summary(self) -> dict[str, Any]:
        return {
            "unit": self.unit,
            "seconds": self.clock.length_of(self.range),
            "first_frame": self.range[0],
            "last_frame": self.range[-1],
            "settings": self.settings.as_options(),
            "origin": list(self.calibration.origin),
            "cuts": self.cuts,
            "targets": [target_totals(motion, self.clock, self.range) for motion in self.motions],
            "pairs": [pair_totals(*pair, self.clock, self.range) for pair in combinations(self.paired, 2)],
        }

    @cached_property
    def frames(self) -> Table:
        return tables.frame_table(self.motions, self.paired, self.clock, self.unit)

    @property
    def targets(self) -> Table:
        return tables.as_table(tables.target_rows(self.summary))

    @property
    def zones(self) -> Table:
        return tables.as_table(tables.zone_rows(self.summary))

    @property
    def pairs(self) -> Table:
        return tables.as_table(tables.pair_rows(self.summary))
