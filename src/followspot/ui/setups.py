"""All that the user has chosen for a clip. Each edit makes a new setup, so to undo is to go back to the old."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from followspot.boxes import Box
from followspot.effects.palette import PALETTE, css_colour_at
from followspot.errors import InputError
from followspot.formats.project import Details, Project
from followspot.measuring.settings import Settings
from followspot.targets import Target, as_name, check_targets, edits


@dataclass(frozen=True)
class Setup:
    """A target's key outlives renaming, and is never given to another while the clip is open."""

    targets: Mapping[int, Target] = field(default_factory=dict)
    details: Mapping[int, Details] = field(default_factory=dict)
    tracker: str = "spot"
    measuring: Settings = field(default_factory=Settings)

    @classmethod
    def of(cls, project: Project, first_key: int = 1) -> "Setup":
        setup = cls(tracker=project.tracker, measuring=project.measuring)
        for key, target in enumerate(project.targets, first_key):
            details = project.details[target.name]
            colour = setup._free_colour(key) if details.colour is None else details.colour
            setup = setup._with(key, target, replace(details, colour=colour))
        return setup

    def target(self, key: int) -> Target:
        if key not in self.targets:
            raise InputError("that target has been removed")
        return self.targets[key]

    def label(self, key: int) -> str:
        name = self.target(key).name
        return name if self.details[key].is_named else f"Target {name}"

    def colour(self, key: int) -> str:
        return css_colour_at(self.details[key].colour or 0)

    def with_new_target(self, key: int, frame: int, box: Box) -> "Setup":
        return self._with(key, Target(self._free_name(), {frame: box}), Details(self._free_colour(key)))._checked()

    def without_target(self, key: int) -> "Setup":
        self.target(key)
        rest = [other for other in self.targets if other != key]
        return replace(self, targets={k: self.targets[k] for k in rest}, details={k: self.details[k] for k in rest})

    def with_name(self, key: int, name: str) -> "Setup":
        """An empty name gives it a number again. A target that was only numbered makes way for a name."""
        target, details, others = self.target(key), self.details[key], self.without_target(key)
        if not str(name).strip():
            number = others._free_name() if details.is_named else target.name
            return self._with(key, edits.rename(target, number), replace(details, is_named=False))
        setup = self._with(key, edits.rename(target, name), replace(details, is_named=True))
        for other, each in others.targets.items():
            if each.name == as_name(name) and not self.details[other].is_named:
                setup = setup._with(other, edits.rename(each, setup._free_name()))
        return setup._checked()

    def with_box(self, key: int, frame: int, box: Box) -> "Setup":
        setup = self.with_return(key, frame)
        return setup._with(key, edits.add_boxes(setup.target(key), {frame: box}))

    def without_box(self, key: int, frame: int) -> "Setup":
        if not (target := edits.remove_box(self.target(key), frame)).boxes:
            raise InputError(f"this is the only box of {self.label(key)}; move it, or remove the whole target")
        return self._with(key, target)

    def with_absence(self, key: int, span: range) -> "Setup":
        if all(frame in span for frame in self.target(key).boxes):
            raise InputError(f"those frames hold every box of {self.label(key)}; leave one of them out")
        details = self.details[key]
        absences = tuple(dict.fromkeys([*details.absences, span]))
        return self._with(key, edits.mark_absent(self.target(key), [span]), replace(details, absences=absences))

    def with_return(self, key: int, frame: int) -> "Setup":
        """Each absence is ended on its own, since the target holds those that touch as one."""
        target, details = self.target(key), self.details[key]
        ended = (edits.mark_present(Target(target.name, {}, [span]), [frame]) for span in details.absences)
        absences = tuple(span for each in ended for span in each.absent)
        return self._with(key, replace(target, absent=absences), replace(details, absences=absences))

    def _with(self, key: int, target: Target, details: Details | None = None) -> "Setup":
        details = details or self.details[key]
        return replace(self, targets={**self.targets, key: target}, details={**self.details, key: details})

    def _checked(self) -> "Setup":
        check_targets(self.targets.values())
        return self

    def _free_name(self) -> str:
        return next(edits.free_names([target.name for target in self.targets.values()], len(self.targets) + 1))

    def _free_colour(self, key: int) -> int:
        """The least used, counting on from the last one given, so that a new target is not taken for a removed one."""
        uses = Counter(details.colour for details in self.details.values())
        return min((step % len(PALETTE) for step in range(key - 1, key - 1 + len(PALETTE))), key=uses.__getitem__)
