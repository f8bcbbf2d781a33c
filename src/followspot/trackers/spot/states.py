"""What `spot` can be doing."""

from dataclasses import dataclass, field
from typing import NamedTuple

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import APART, overlap, placed
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.look_alikes import Sighting
from followspot.trackers.spot.network import Floats
from followspot.trackers.spot.places import Places
from followspot.trackers.spot.search import Search, examine

BEYOND_DOUBT = 0.85  # a match


class Following:
    """The target has been in sight since it was given, or since a find was confirmed."""


@dataclass
class Lost:
    search: Search


@dataclass
class Unconfirmed:
    """A find may be a look-alike, so the search goes on for a while with what was known before it."""

    knowledge: Knowledge
    size: Floats
    match: float  # of the find lately, by that knowledge
    looks_left: int = 60
    places: Places = field(default_factory=Places)

    @property
    def is_over(self) -> bool:
        return self.match > BEYOND_DOUBT or not self.looks_left

    def better_find(self, picture: Picture, current: Candidate) -> Candidate | None:
        verdict = float(self.knowledge.classifier.verdicts(current.description))
        self.match += 0.3 * (current._replace(verdict=verdict).match - self.match)
        self.looks_left -= 1
        box, bar = placed(current.box, self.size), max(self.match + 0.1, BEYOND_DOUBT)
        for place in self.places.best(picture, self.knowledge.memory, box, 0 if self.is_over else self.looks_left % 2):
            found = examine(picture, place, self.knowledge)
            if found and found.match > bar and overlap(found.box, current.box) < APART:
                return found
        return None


class Find(NamedTuple):
    """A find, and all that is needed to take it back."""

    candidate: Candidate
    knowledge: Knowledge
    search: Search
    seen: Sighting
    was_unresolved: bool
