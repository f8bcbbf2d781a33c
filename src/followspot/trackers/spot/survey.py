"""Whatever looks like the target while the target is here is not the target. A survey finds such things early."""

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import overlap
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.network import Floats
from followspot.trackers.spot.places import Places
from followspot.trackers.spot.settings import Settings
from followspot.trackers.spot.turns import ALIKE

_FIRST_LOOKS = 4


class Survey:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._places = settings, Places()
        self._next = 0.0
        self.likest = 0.0  # of anything else, to the target's first looks

    @property
    def has_twins(self) -> bool:
        return self.likest > ALIKE + 0.05

    def look_around(self, picture: Picture, knowledge: Knowledge, box: Floats, now: float) -> list[Candidate]:
        """If it is time to: teaches the classifier what else there is, and gives the look-alikes among that."""
        if now < self._next or not (self._settings.uses("judge") and self._settings.uses("search")):
            return []
        # Ever fewer look-alikes are new.
        self._next = now + min(30 + knowledge.lessons / 2, self._settings.survey_within)
        places = self._places.best(picture, knowledge.memory, box, 1 if now else _FIRST_LOOKS)
        seen = (max(knowledge.look(picture, place, is_expected=False), key=lambda it: it.score) for place in places)
        others = [each for each in seen if overlap(each.box, box) < 0.1]
        for each in others:
            knowledge.classifier.add_look_alike(each.description)
        return self.look_alikes(others, knowledge, knowledge.first_looks, box)

    def look_alikes(
        self, candidates: list[Candidate], knowledge: Knowledge, description: Floats, box: Floats
    ) -> list[Candidate]:
        """Those candidates, away from the target's box, that could be taken for it."""
        alike = []
        for each in candidates:
            if each.score > 0.03 and (shared := overlap(each.box, box)) < 0.35:
                likeness = knowledge.turns.likeness(each.description)
                self.likest = self.likest if shared else max(self.likest, likeness)
                if likeness > ALIKE or (each.score > 0.25 and each.description @ description > 0.45):
                    alike.append(each)
        return alike
