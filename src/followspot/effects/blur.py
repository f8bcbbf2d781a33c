"""Hiding targets. In doubt, it hides more."""

import math

import numpy as np
from PIL import Image

from followspot.boxes import Box
from followspot.effects.base import Effect, Settings, as_image, put_image
from followspot.targets import Tracks, gaps
from followspot.video import DrawableFrame, Video

_LEAST_MARGIN = 4  # pixels, for tiny boxes
_PICTURE_CELLS = 10  # along the longer side, when the whole picture is hidden


class Blur(Effect):
    """Keeps only the means of a few cells, so unlike with a Gaussian blur there is no detail left to recover."""

    uses = ("margin", "when_lost")
    cells = 4  # along the hidden area's longer side
    filling = Image.Resampling.BICUBIC

    def __init__(self, video: Video, tracks: Tracks, settings: Settings) -> None:
        super().__init__(video, tracks, settings)
        for track in self.tracks:  # unsure where it is lost or has no row, and is not marked absent
            if spans := gaps([*track.found().spans(), *track.target.absent], video.count):
                self.unsure[track.name] = list(spans)
        self._hides_all = np.zeros(video.count, bool)
        if settings.when_lost == "all":
            for span in (span for spans in self.unsure.values() for span in spans):
                self._hides_all[span.start : span.stop] = True

    def apply(self, drawable: DrawableFrame, frame: int) -> DrawableFrame:
        for track in self.tracks:
            if (row := track.at(frame)) and row.box:
                margin = max(self.settings.margin * max(row.box.w, row.box.h), _LEAST_MARGIN)
                area = Box.around(*row.box.centre, row.box.w + 2 * margin, row.box.h + 2 * margin)
                self._hide(drawable, area, self.cells)
        if self._hides_all[frame]:
            self._hide(drawable, Box(0, 0, drawable.width, drawable.height), _PICTURE_CELLS)
        return drawable

    def _hide(self, drawable: DrawableFrame, area: Box, cells: int) -> None:
        cell = max(area.w, area.h) / cells
        for window, plane in zip(drawable.windows(area), drawable.planes, strict=False):
            down, across = (
                max(1, math.floor(n * step / cell + 0.5))
                for n, step in zip(window.shape, drawable.steps(plane), strict=True)
            )
            means = as_image(window).resize((across, down), Image.Resampling.BOX)
            put_image(means.resize(window.shape[::-1], self.filling), window, drawable.depth)


class Pixelate(Blur):
    cells = 6
    filling = Image.Resampling.NEAREST
