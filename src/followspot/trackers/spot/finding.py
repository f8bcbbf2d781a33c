"""Losing the target and finding it again: the changes between the `states`, and which knowledge holds in each."""

from collections.abc import Callable

import numpy as np

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import SAME, overlap, placed
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.motion import Motion
from followspot.trackers.spot.network import Floats
from followspot.trackers.spot.search import Search, best_in_new_shot
from followspot.trackers.spot.settings import Settings
from followspot.trackers.spot.states import BEYOND_DOUBT, Following, Lost, Unconfirmed
from followspot.trackers.spot.survey import Survey

LOST_BELOW, _SEARCH_BELOW, CLEAR = 0.45, 0.5, 0.7  # matches

IsFree = Callable[[Candidate], bool]  # that it is neither another target nor a known look-alike


class Finder:
    def __init__(self, settings: Settings, knowledge: Knowledge, survey: Survey, motion: Motion) -> None:
        self._settings, self._survey = settings, survey
        self.state: Following | Unconfirmed | Lost = Following()
        self.knowledge = knowledge
        self.sure = motion  # when the target was last seen well

    @property
    def search(self) -> Search:
        """The one under way, or else a new one."""
        return self.state.search if isinstance(self.state, Lost) else self._new_search()

    def find(self, picture: Picture, best: Candidate, box: Floats, elapsed: float, is_free: IsFree) -> Candidate | None:
        """The target, if it had to be found again. This may also give it up as lost."""
        state = self.state
        if not isinstance(state, Lost) and best.match >= _SEARCH_BELOW:
            return self._reconsider(picture, state, best, is_free) if isinstance(state, Unconfirmed) else None
        search = self.search
        if isinstance(state, Lost):
            search.elapsed += elapsed
            if search.accepts(best, picture) and is_free(best):
                return best
        if self._settings.uses("search"):
            beats = best.match + 0.25
            if found := search.step(picture, self.knowledge, box, lambda it: it.match > beats and is_free(it)):
                return found
        if best.match < LOST_BELOW and not isinstance(state, Lost):
            self._give_up()
        return None

    def take(self, find: Candidate) -> None:
        if find.match > BEYOND_DOUBT or not (self._settings.uses("search") and self._settings.uses("cache")):
            self.state = Following()
        elif not isinstance(self.state, Unconfirmed):
            self.state = Unconfirmed(self.knowledge.snapshot(), self.sure.box[2:], find.match)

    def box_of(self, find: Candidate) -> Floats:
        """Within a shot, the last sure size counts as much as the find's own."""
        return find.box if self.search.is_after_cut else placed(find.box, np.sqrt(find.box[2:] * self.sure.box[2:]))

    def take_back(self, find: Candidate, knowledge: Knowledge, search: Search) -> None:
        """To the knowledge and search from before the find, which is now known as a look-alike."""
        self.knowledge, self.state, self.sure = knowledge, Lost(search), search.motion
        knowledge.classifier.add_look_alike(find.description)
        knowledge.classifier.fit()

    def cross_cut(self, picture: Picture, box: Floats, expected: Floats) -> tuple[bool, Candidate | None]:
        """Whether the shot is new, and any find in it. It is not if the target is as it was, as after a flash."""
        state = self.state
        knowledge = state.knowledge if isinstance(state, Unconfirmed) else self.knowledge
        best = best_in_new_shot(picture, knowledge, self.sure.box) if self._settings.uses("search") else None
        if not isinstance(state, Lost):
            if best and best.match > CLEAR and overlap(best.box, box) > SAME:
                return False, None
            here = knowledge.look(picture, expected, is_expected=True)[0]
            if here.match > CLEAR and not (best and best.match > here.match):
                return False, None
        self._give_up(is_after_cut=True)
        return True, best if best and self.search.accepts(best, picture) else None

    def _reconsider(
        self, picture: Picture, state: Unconfirmed, current: Candidate, is_free: IsFree
    ) -> Candidate | None:
        found = state.better_find(picture, current)
        if found and is_free(found):
            self._give_up()
            self.knowledge.classifier.add_look_alike(current.description)
            return found
        if state.is_over:
            self.state = Following()
        return None

    def _give_up(self, is_after_cut: bool = False) -> None:
        if isinstance(state := self.state, Unconfirmed):  # so what the find taught is not to be trusted
            self.knowledge, self.sure = state.knowledge, self.sure._replace(box=placed(self.sure.box, state.size))
        self.state = Lost(self._new_search(is_after_cut))

    def _new_search(self, is_after_cut: bool = False) -> Search:
        return Search(self._settings, self.sure, self._survey.has_twins, is_after_cut)
