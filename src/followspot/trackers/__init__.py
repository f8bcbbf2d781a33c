"""The trackers, by name."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from followspot.errors import choose
from followspot.machine import usable_cores
from followspot.trackers.base import Tracker
from followspot.trackers.fftnet import SCALES, FFTNet
from followspot.trackers.rankingt import create_rankingt
from followspot.trackers.rankingt.settings import FAST, PUBLISHED
from followspot.trackers.spot.settings import LARGE, Settings
from followspot.trackers.spot.tracker import Spot

_MOST_THREADS = 4  # by default; a layer takes some tens of microseconds, which is too little to share further

TRACKERS: dict[str, Callable[..., Tracker]] = {
    "spot": partial(Spot, Settings()),
    "spot-large": partial(Spot, LARGE, threads=min(usable_cores(), _MOST_THREADS)),
    "fftnet": partial(FFTNet, SCALES[:1]),
    "fftnet-s": partial(FFTNet, SCALES),
    "rankingt": partial(create_rankingt, PUBLISHED),
    "rankingt-fast": partial(create_rankingt, FAST),
}


def create(name: str = "spot", **options: Any) -> Tracker:
    """A new tracker. Trackers share loaded networks, so only the first of a kind takes time."""
    make = choose("tracker", name, TRACKERS)
    for option in options:
        choose(f"option of {name}", option, inspect.signature(make).parameters)
    return make(**options)
