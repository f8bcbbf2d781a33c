"""The one type that every benchmark's layout becomes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from followspot.crops import Picture
from followspot.datasets.footage import Footage, Reversed
from followspot.datasets.regions import Flags, Floats


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in one piece of footage."""

    name: str
    boxes: Floats  # [N, 4], counted from 0; NaN where the target is absent or unlabelled
    footage: Footage
    benchmark: str = "plain"  # the layout that it was read from
    origin: int = 0  # what the benchmark's own files call the first pixel
    polygons: Floats | None = None  # [N, 8] where the truth has corners; `boxes` are then their bounds
    tags: dict[str, Flags] = field(default_factory=dict)  # [N] each: VOT's tags, such as occlusion
    attributes: tuple[str, ...] = ()  # OTB's, which describe the whole sequence
    sets: tuple[str, ...] = ()  # the folders that it is nested in, and lists such as otb2013
    stated_size: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def visible(self) -> Flags:
        return ~np.isnan(self.boxes[:, 0])

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Picture]:
        """Raises InputError unless the footage has exactly one frame for each box."""
        start, stop, _ = slice(start, stop).indices(len(self))
        return self.footage.pictures(start, stop, False)

    def size(self) -> tuple[int, int]:
        """The frames' width and height."""
        if self.stated_size:
            return self.stated_size
        height, width = next(self.frames(0, 1)).shape[:2]
        return width, height

    def backwards(self) -> "Sequence":
        """The same footage from its last labelled frame to its first frame."""
        stop = len(self) - int(self.visible[::-1].argmax())
        order = slice(stop - 1, None, -1)
        return replace(
            self,
            boxes=self.boxes[order],
            footage=Reversed(self.footage, stop),
            polygons=None if self.polygons is None else self.polygons[order],
            tags={name: flags[order] for name, flags in self.tags.items()},
        )
