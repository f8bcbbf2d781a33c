"""Hiding targets. In doubt, it hides more."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from PIL import Image

from followspot.effects.base import Effect, as_image, as_samples
from followspot.effects.shapes import OUTWARDS, box_mask, outline_mask, oval_mask
from followspot.effects.whereabouts import Area, Whereabouts
from followspot.outlines import Outliner
from followspot.shots import shots_of
from followspot.targets import Track, describe_spans, united, within
from followspot.video import DrawableFrame, Frame, Mask

_LEAST_MARGIN = 4  # pixels, for tiny boxes
_OUTLINE_MARGIN = 0.4  # of the margin, most of which allows for a box that is a little off
_CELL_SAMPLES = 40  # at least, along a cell's side
_PICTURE_CELLS = 10  # along the longer side, when the whole picture is hidden
_JOLT = 0.25  # of a box: a smaller one stays within the margin
_MOST_NAMED = 30  # stretches in a line
_SHORTEST_WHOLE = 0.5  # seconds for which the whole picture is hidden, or shown in between, so that it never flashes


class Blur(Effect):
    """Keeps only the means of a few cells, so unlike with a Gaussian blur there is no detail left to recover."""

    uses: ClassVar[tuple[str, ...]] = ("margin", "feather", "shape", "model", "when_lost")
    hides = True
    cells = 4  # along the longer side of the target with its usual margin
    filling = Image.Resampling.BICUBIC

    def prepare(self) -> None:
        shortest, size = math.ceil(_SHORTEST_WHOLE * self.fps), (self.video.width, self.video.height)
        self._outliner = Outliner(self.settings.model) if self.settings.shape == "outline" else None
        shots = shots_of(self.video, self.tracks.tracks, shortest, _JOLT)
        self._places = {
            track.name: Whereabouts.of(track, shots, size, self.fps, only_guesses=self.settings.when_lost == "box")
            for track in self.tracks.tracks
        }
        self.doubtful = {name: list(places.doubtful) for name, places in self._places.items()}
        unknown = united(span for places in self._places.values() for span in places.unknown)
        self.hidden_whole = _without_flashes(unknown, shots, shortest)

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        picture_cell = max(drawable.width, drawable.height) / _PICTURE_CELLS
        is_whole = bool(within(self.hidden_whole, range(frame.index, frame.index + 1)))
        for track in self.tracks.tracks:
            areas = self._places[track.name].at(frame.index)
            for area in areas:
                cell = (area.side + 2 * max(area.side / 4, _LEAST_MARGIN)) / self.cells
                if not is_whole or cell > picture_cell:
                    spread = np.max(area.corners[2:] - area.corners[:2]) / self.cells
                    outline = self._outline(drawable, frame, track, area) if area is areas[0] else None
                    self._hide(drawable, outline or self._mask(drawable, area), max(cell, min(spread, picture_cell)))
        if is_whole:
            self._hide(drawable, Mask(0, 0, np.full(drawable.planes[0].shape, 255, np.uint8)), picture_cell)
        return drawable

    def _outline(self, drawable: DrawableFrame, frame: Frame, track: Track, area: Area) -> Mask | None:
        """None where the target is doubtful, or where the outline can't be all of it."""
        if not self._outliner or within(self.doubtful[track.name], range(frame.index, frame.index + 1)):
            return None
        row = track.at(frame.index)
        assert row and row.box
        outline = self._outliner.outline(track.name, frame, row.box)
        if (cover := outline.covering(row.box)) is None:
            return None
        margin = max(_OUTLINE_MARGIN * self.settings.margin * area.side, _LEAST_MARGIN)
        return outline_mask(drawable, outline.region, cover, margin, self.settings.feather * area.side)

    def _mask(self, drawable: DrawableFrame, area: Area) -> Mask:
        margin, feather = max(self.settings.margin * area.side, _LEAST_MARGIN), self.settings.feather * area.side
        if self.settings.shape != "oval":
            return box_mask(drawable, area.corners + OUTWARDS * margin, feather)
        to_corners = (math.sqrt(2) - 1) * (area.corners[2:] - area.corners[:2]) / 2 + 2  # or it would cut them off
        return oval_mask(drawable, area.corners + OUTWARDS * np.tile(np.maximum(margin, to_corners), 2), feather)

    def _hide(self, drawable: DrawableFrame, mask: Mask, cell: float) -> None:
        layers = []
        for window, plane in zip(drawable.windows(mask.box), drawable.planes, strict=False):
            shape = np.array(window.shape)
            cells = np.maximum(shape * drawable.steps(plane) / cell + 0.5, 1).astype(int)
            # In large cells, some of the samples give the mean, and neighbouring rows are filled alike.
            skip, (height, width) = max(int((shape // cells).min()) // _CELL_SAMPLES, 1), window.shape
            means = as_image(window[::skip, ::skip]).resize(cells[::-1].tolist(), Image.Resampling.BOX)
            rows = as_samples(means.resize((width, math.ceil(height / skip)), self.filling), drawable.depth)
            layers.append(rows.repeat(skip, 0)[:height])
        drawable.blend(mask, layers)


class Pixelate(Blur):
    cells = 6
    filling = Image.Resampling.NEAREST


class Fill(Blur):
    uses = (*Blur.uses, "colour")

    def _hide(self, drawable: DrawableFrame, mask: Mask, cell: float) -> None:
        drawable.blend(mask, drawable.samples(self.settings.rgb))


def describe_hiding(doubts: Mapping[str, list[range]], whole: list[range], when_lost: str | None) -> list[str]:
    """`doubts` are by the words for each target."""
    outcome = "may be in view" if when_lost == "box" else "is hidden with its surroundings"
    lines = [
        f"{target} is doubtful, and {outcome}, on frames {describe_spans(spans, _MOST_NAMED)}"
        for target, spans in doubts.items()
    ]
    return [*lines, f"The whole picture is hidden on frames {describe_spans(whole, _MOST_NAMED)}"] if whole else lines


def _without_flashes(spans: Sequence[range], shots: list[range], shortest: int) -> list[range]:
    """Each stretch grows within its shot. Only a shot that is itself a flash makes it spill over."""
    grown: list[range] = []
    for shot in shots:
        room = shot if len(shot) >= shortest else range(shots[-1].stop)
        for span in within(spans, shot):
            start = max(min(span.start - max(shortest - len(span), 0) // 2, room.stop - shortest), room.start)
            stop = min(max(span.stop, start + shortest), room.stop)
            is_near_last = grown and grown[-1].stop > shot.start and start - grown[-1].stop < shortest
            grown.append(range(min(grown.pop().start, start) if is_near_last else start, stop))
    return list(united(grown))
