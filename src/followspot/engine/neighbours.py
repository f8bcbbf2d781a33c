"""Letting the targets of one sweep know of each other, so that no two take the same object."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from followspot.boxes import Box
from followspot.engine.following import Follower
from followspot.trackers.aware import AwareTracker

_ONE_THING = 0.75  # of the smaller box; if so much lies in the other as a leg starts, they may share an object


class Neighbours:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._presences: list[Any] = []
        self._corners = np.zeros((0, 4))
        self._partners: dict[str, set[str]] = {}  # such as a face and its body

    def update(self, followers: Sequence[Follower], frame: int) -> None:
        """Call it between frames. All trackers then see the same past, whatever the order of their threads."""
        shown = [
            (each, each.tracker, each.box) for each in followers if each.box and isinstance(each.tracker, AwareTracker)
        ]
        self._names = [follower.leg.name for follower, _, _ in shown]
        self._presences = [tracker.presence() for _, tracker, _ in shown]
        self._corners = np.array([box.corners for _, _, box in shown]).reshape(-1, 4)
        for follower, tracker, box in shown:
            if follower.leg.frames.start == frame:
                name, areas = follower.leg.name, (self._corners[:, 2:] - self._corners[:, :2]).prod(1)
                is_partner = self._shared_areas(box) > _ONE_THING * np.minimum(areas, box.w * box.h)
                for place in np.flatnonzero(is_partner):
                    self._partners.setdefault(name, set()).add(self._names[place])
                    self._partners.setdefault(self._names[place], set()).add(name)
                tracker.neighbours = partial(self._others, name)

    def _others(self, name: str, near: Box) -> list[Any]:
        reaching = np.flatnonzero(self._shared_areas(near)).tolist()
        return [self._presences[place] for place in reaching if self._names[place] not in self._partners[name]]

    def _shared_areas(self, box: Box) -> np.ndarray:
        corners = np.array(box.corners)
        sides = np.minimum(self._corners[:, 2:], corners[2:]) - np.maximum(self._corners[:, :2], corners[:2])
        return np.maximum(sides, 0).prod(1)
