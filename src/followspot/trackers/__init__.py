"""The trackers, by name."""

from collections.abc import Callable
from typing import Any

from followspot.errors import choose
from followspot.trackers.base import Tracker
from followspot.trackers.spot import Spot

TRACKERS: dict[str, Callable[..., Tracker]] = {"spot": Spot}


def create(name: str = "spot", **options: Any) -> Tracker:
    """A new tracker. Trackers share loaded networks, so only the first of a kind takes time."""
    return choose("tracker", name, TRACKERS)(**options)
