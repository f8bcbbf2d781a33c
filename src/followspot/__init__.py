"""Follow an object through a video: one box in, a box for every frame out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from followspot.boxes import Box as Box
    from followspot.errors import FollowspotError as FollowspotError
    from followspot.errors import InputError as InputError
    from followspot.rendering import render as render
    from followspot.trackers import create as create
    from followspot.trackers.base import Result as Result
    from followspot.trackers.base import State as State
    from followspot.trackers.base import Tracker as Tracker
    from followspot.tracks.exporting import detections as detections
    from followspot.tracks.exporting import export as export
    from followspot.tracks.formats import read_tracks as read_tracks
    from followspot.tracks.model import Row as Row
    from followspot.tracks.model import Target as Target
    from followspot.tracks.running import track as track
    from followspot.video import DamagedVideoError as DamagedVideoError
    from followspot.video import open_video as open_video

# Loaded on first use, so that `followspot --help` does not wait for NumPy.
_HOMES = {
    "Box": "boxes",
    "FollowspotError": "errors",
    "InputError": "errors",
    "Result": "trackers.base",
    "State": "trackers.base",
    "Tracker": "trackers.base",
    "create": "trackers",
    "DamagedVideoError": "video",
    "Row": "tracks.model",
    "Target": "tracks.model",
    "detections": "tracks.exporting",
    "export": "tracks.exporting",
    "render": "rendering",
    "open_video": "video",
    "read_tracks": "tracks.formats",
    "track": "tracks.running",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name == "opencv":
        return import_module("followspot.opencv")
    if name not in _HOMES:
        raise AttributeError(f"module 'followspot' has no attribute {name!r}")
    return getattr(import_module(f"followspot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "opencv"]
