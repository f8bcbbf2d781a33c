"""Undo and redo."""

from collections.abc import Callable

from followspot.ui.changes import Change, change_between
from followspot.ui.setups import Setup

_MOST_UNDOS = 200


class History:
    """`adopt` puts a setup to use. If it fails, nothing changes. Each step returns the edit that it made or undid."""

    def __init__(self, setup: Setup, adopt: Callable[[Setup], None]) -> None:
        self.setup, self._adopt = setup, adopt
        self.earlier: list[Setup] = []
        self.undone: list[Setup] = []
        self.revision = 0  # counts every step
        self._gesture: str | None = None

    def edit(self, change: Callable[[Setup], Setup], gesture: str | None = None) -> Change | None:
        """Edits of one gesture, such as the letters of a name, replace each other and are undone as one."""
        earlier = self.earlier if gesture and gesture == self._gesture else [*self.earlier, self.setup]
        if (new := change(earlier[-1])) == self.setup:
            return None
        self._step(new)
        is_back = new == earlier[-1]
        self.earlier, self.undone = earlier[:-1] if is_back else earlier[-_MOST_UNDOS:], []
        self._gesture = None if is_back else gesture
        return self._change(earlier[-1], new)

    def undo(self) -> Change | None:
        left = self._travel(self.earlier, self.undone)
        return self._change(self.setup, left) if left else None

    def redo(self) -> Change | None:
        left = self._travel(self.undone, self.earlier)
        return self._change(left, self.setup) if left else None

    def _change(self, old: Setup, new: Setup) -> Change:
        return change_between(old, new)._replace(revision=self.revision)

    def _travel(self, source: list[Setup], destination: list[Setup]) -> Setup | None:
        if not source:
            return None
        left = self.setup
        self._step(source[-1])
        source.pop()
        destination.append(left)
        return left

    def _step(self, setup: Setup) -> None:
        self._adopt(setup)
        self.setup, self.revision, self._gesture = setup, self.revision + 1, None
