"""Measuring on the page: the edits to its settings, and the totals and plots of the rows so far."""

import threading
from dataclasses import replace
from itertools import count
from typing import Any

from followspot.errors import InputError, choose
from followspot.formats.project import Project
from followspot.measuring import wording
from followspot.measuring.calibration import Calibration
from followspot.measuring.measurements import Measurements
from followspot.measuring.plots import Plot, plots_of, thinned
from followspot.measuring.points import NumbersLike
from followspot.measuring.settings import Settings
from followspot.measuring.zones import Zone
from followspot.video import Video

_OPTIONS = {
    "scale": "the scale",
    "origin": "the origin",
    "capture_rate": "the capture rate",
    "point": "the point to follow",
    "rest_speed": "the rest speed",
    "count_unsure": "the counting of unsure frames",
}


def with_option(settings: Settings, name: str, value: Any) -> Settings:
    """None puts the default back. A rest speed in another unit would mean something else, so it goes."""
    choose("setting", name, _OPTIONS)
    try:
        new = replace(settings, **{name: getattr(Settings, name)}).updated(**{name: value})
    except (TypeError, AttributeError):
        raise InputError(f"{_OPTIONS[name]} can't be {value!r:.40}") from None
    except InputError as error:
        raise InputError(str(error).replace(f"`{name}`", _OPTIONS[name])) from None
    return new if new.unit == settings.unit else replace(new, rest_speed=None)


def with_new_zone(settings: Settings, shape: NumbersLike) -> Settings:
    taken = {zone.name for zone in settings.zones}
    name = next(name for name in map("Zone {}".format, count(len(taken) + 1)) if name not in taken)
    return settings.updated(zones={name: shape})


def with_zone(settings: Settings, name: str, new_name: str | None, shape: NumbersLike | None) -> Settings:
    new = Zone.of(name if new_name is None else new_name, shape or _zone(settings, name).numbers)
    if any(zone.name == new.name for zone in without_zone(settings, name).zones):
        raise InputError(f"two zones can't be named {new.name!r}")
    return replace(settings, zones=tuple(new if zone.name == name else zone for zone in settings.zones))


def without_zone(settings: Settings, name: str) -> Settings:
    gone = _zone(settings, name)
    return replace(settings, zones=tuple(zone for zone in settings.zones if zone != gone))


def _zone(settings: Settings, name: str) -> Zone:
    if not (found := [zone for zone in settings.zones if zone.name == name]):
        raise InputError("that zone has been removed or renamed")
    return found[0]


def calibration_for(settings: Settings, video: Video) -> Calibration:
    """It refuses settings that don't fit the clip."""
    settings.check_in_frame((video.width, video.height), float(video.pixel_aspect))
    return Calibration.of(settings.scale, settings.origin, video.height, float(video.pixel_aspect))


def describe_change(old: Settings, new: Settings) -> tuple[str, bool]:
    """In words, and whether something was removed."""
    before, after = ([zone.name for zone in each.zones] for each in (old, new))
    gone, added = [name for name in before if name not in after], [name for name in after if name not in before]
    if gone or added:
        verb = "renamed" if gone and added else "removed" if gone else "added"
        return f"{verb} {' to '.join(f'“{name}”' for name in gone + added)}", not added
    if moved := [zone.name for zone in new.zones if zone not in old.zones]:
        return f"moved “{moved[0]}”", False
    changed = [name for name in _OPTIONS if getattr(old, name) != getattr(new, name)]
    removed = [name for name in changed if getattr(new, name) is None]
    return " and ".join(f"{'removed' if name in removed else 'set'} {_OPTIONS[name]}" for name in changed), bool(
        removed
    )


def describe_settings(settings: Settings) -> dict[str, Any]:
    zones = [vars(zone) for zone in settings.zones]
    return {**vars(settings), "scale": settings.scale and vars(settings.scale), "zones": zones, "unit": settings.unit}


class MeasuredRows:
    """The last measurements, kept so that zooming and playing need not measure again."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._lock = threading.Lock()
        self._is_cut: dict[int, bool] = {}
        self._keys: list[int] = []
        self._measured: Measurements | None = None
        self._plots: dict[str, Plot] = {}

    def measure(self, project: Project, keys: list[int]) -> dict[str, Any]:
        """`keys` are those of its targets."""
        origin = calibration_for(project.measuring, self._video).origin
        if not project.tracks:
            return {"origin": origin, "targets": {}, "plots": {}}
        measured = Measurements(project, self._video, project.measuring, range(project.frames), self._is_cut)
        plots, tables = plots_of(measured), wording.readable_tables(measured.summary)
        with self._lock:
            self._keys, self._measured, self._plots = keys, measured, plots
        targets = {
            key: {
                "totals": row,
                "zones": [zone for zone in tables.get("Zones", []) if zone["id"] == row["id"]],
                "remarks": wording.remarks(measured.summary | {"targets": [target]}),
            }
            for key, row, target in zip(keys, tables["Targets"], measured.summary["targets"], strict=True)
        }
        return {"origin": origin, "targets": targets, "plots": {name: plot.title for name, plot in plots.items()}}

    def lines(self, names: list[str], frames: range, columns: int) -> dict[str, Any]:
        """For each plot and target, unbroken lines of frame and value."""
        with self._lock:
            keys, motions, plots = self._keys, self._measured.motions if self._measured else [], self._plots
        return {
            name: {
                key: [part.tolist() for part in thinned(motion, values, frames, columns)]
                for key, motion, values in zip(keys, motions, plots[name].lines, strict=True)
            }
            for name in names
            if name in plots
        }
