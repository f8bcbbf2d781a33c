"""Targets in white on black, for a compositor."""

from typing import Any, ClassVar

import numpy as np

from followspot.effects.base import Effect
from followspot.effects.shapes import OUTWARDS, box_mask, outline_mask, oval_mask
from followspot.outlines import Outliner
from followspot.video import DrawableFrame, Frame


class Matte(Effect):
    uses = ("margin", "feather", "shape", "model")
    defaults: ClassVar[dict[str, Any]] = {"margin": 0, "feather": 0}

    def prepare(self) -> None:
        self._outliner = Outliner(self.settings.model) if self.settings.shape == "outline" else None
        self._found = self.tracks.found().tracks

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        black, white = drawable.extremes
        for plane, value in zip(drawable.planes, black, strict=True):
            plane[:] = value
        for track in self._found:
            if (row := track.at(frame.index)) and (box := row.box):
                margin, feather = (share * max(box.w, box.h) for share in (self.settings.margin, self.settings.feather))
                if self._outliner:
                    outline = self._outliner.outline(track.name, frame, box)
                    mask = outline_mask(drawable, outline.region, outline.logits, margin, feather)
                else:
                    shape = box_mask if self.settings.shape == "box" else oval_mask
                    mask = shape(drawable, np.array(box.corners) + OUTWARDS * margin, feather)
                drawable.blend(mask, white)
        return drawable
