"""What the engine can tell a tracker: where the other targets are, and whether a find holds."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from followspot.boxes import Box
from followspot.crops import Picture
from followspot.trackers.base import Result, Tracker

Presence = TypeVar("Presence")


class AwareTracker(Tracker, Generic[Presence]):
    # The engine sets this. It gives the presences, from the frame before, of the other targets that reach into a box.
    neighbours: Callable[[Box], Sequence[Presence]] | None = None

    @property
    @abstractmethod
    def has_just_found(self) -> bool:
        """Whether the last box came from a search within its shot, so that it can be confirmed or rejected."""

    @abstractmethod
    def presence(self) -> Presence:
        """What another tracker of this kind needs in order to leave this target alone."""

    @abstractmethod
    def trace_back(self, earlier: Iterable[Picture]) -> Iterator[Box]:
        """The last find's boxes on the frames before it, latest first, for as long as it is plainly in sight."""

    @abstractmethod
    def confirm_find(self) -> float:
        """It was traced back to the target. This gives its confidence now."""

    @abstractmethod
    def reject_find(self) -> Result:
        """It was traced back to something that was seen beside the target. This gives the result without it."""
