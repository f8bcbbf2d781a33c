"""A target's own outline, which SAM 2.1 finds in a crop around its box."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.boxes import Box, iou
from followspot.crops import crop
from followspot.cuts import CutDetector
from followspot.errors import require_extra
from followspot.targets.curves import Values
from followspot.video import Frame

SHAPES = ("box", "oval", "outline")
MODEL = "facebook/sam2.1-hiera-tiny"
_SIDE = 224  # the model's windows tile this exactly
_CONTEXT = 1.6  # the crop's sides over the box's
_SLACKS = 1, 1.3  # the first prompts' sides over the box's
_ROUNDS = 2
_SURE_LOGIT = 2
_LEAST_FIT = 0.5  # IoU with the box, for an outline's bounds to be the next prompt
_LOYALTY = 1.5  # logits by which a place leans to what it was on the last frame
_MOST_SHORT = 0.15  # of the box's side, by which an outline may fall short of an edge and still be the whole target
_SPECK = 0.02  # of the largest part; smaller ones get no polygon
Logits = NDArray[np.float32]


class Outline(NamedTuple):
    """Square grids that are stretched over `region`, above 0 on the object."""

    region: Box
    logits: Logits
    widest: Logits  # with all that any reading of the box takes for the object
    size: tuple[int, int]  # of the frame

    def covering(self, box: Box) -> Logits | None:
        """For hiding: all that may be the object, with no holes. None if that leaves much of `box` out."""
        inside = self.widest > 0
        for axis in 0, 1:
            before, after = (np.logical_or.accumulate(each, axis) for each in (inside, np.flip(inside, axis)))
            inside = before & np.flip(after, axis)
        cover = np.where(inside, np.maximum(self.widest, 1), self.widest)
        size, corner = np.array(self.region[2:]), np.array(self.region[:2])
        bounds = bounds_of(cover).reshape(2, 2) * size
        wanted = np.clip(np.reshape(box.corners, (2, 2)), 0, self.size) - corner
        short = np.maximum(bounds[0] - wanted[0], wanted[1] - bounds.sum(0))
        is_cut_off = inside[[0, -1]].any() or inside[:, [0, -1]].any()
        is_within = (corner >= 0).all() and (corner + size <= self.size).all()
        return None if (short > _MOST_SHORT * np.array(box[2:])).any() or (is_cut_off and is_within) else cover

    def polygons(self) -> list[Values]:
        """Around each part, within the frame. Holes are filled."""
        from contourpy import contour_generator

        grid = np.pad(self.logits, 1, constant_values=-10)
        parts = zip(*contour_generator(z=grid, fill_type="OuterOffset").filled(0, np.inf), strict=True)
        rings = [points[: offsets[1] - 1] for points, offsets in parts]
        extents = [np.prod(np.ptp(ring, axis=0)) for ring in rings]
        scale = np.divide(self.region[2:], len(self.logits))
        return [
            ((ring - 0.5) * scale + self.region[:2]).clip(0, self.size).round(2)
            for ring, extent in zip(rings, extents, strict=True)
            if extent > _SPECK * max(extents) and len(ring) > 2
        ]


class Outliner:
    """Give it frames in order. Where they follow each other in one shot, each outline steadies the next."""

    def __init__(self, model: str | None = None) -> None:
        require_extra("masks", "torch", "transformers", "contourpy")
        # PyTorch's threads would spin while they wait, which is twenty times slower if anything else needs a core.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from followspot.networks.pretrained import best_device
        from followspot.networks.sam import Sam

        self._sam = Sam(str(model or MODEL), best_device(), _SIDE)
        self._cuts, self._frame = CutDetector(), -2
        self._last: dict[str, Logits] = {}
        self._current: dict[str, Logits] = {}

    def outline(self, name: str, frame: Frame, box: Box) -> Outline:
        if frame.index != self._frame:
            follows = not self._cuts.is_cut(frame) and frame.index == self._frame + 1
            self._last, self._current, self._frame = self._current if follows else {}, {}, frame.index
        # Halfway to a square: a thin thing gets more pixels, and is still recognised.
        region = Box.around(*box.centre, *(_CONTEXT * np.sqrt(np.multiply(box[2:], max(box[2:])))).tolist())
        given = np.array(Box.around(0.5, 0.5, box.w / region.w, box.h / region.h))
        features, last = self._sam.features(crop(frame, region, _SIDE, _SIDE)), self._last.get(name)
        # The model keeps to its prompt, and a tracked box is a little off. So it is asked again with what it found.
        prompts = np.array([Box.around(0.5, 0.5, *(slack * given[2:])) for slack in _SLACKS])
        for _ in range(_ROUNDS):
            found = self._sam.readings(features, prompts)
            readings = found.logits.flatten(0, 1).cpu().numpy()
            bounds = np.array([bounds_of(reading) for reading in readings])
            fits = iou(bounds, given)
            sharpness = [_overlap(reading > _SURE_LOGIT, reading > -_SURE_LOGIT) for reading in readings]
            scores = found.quality.flatten().cpu().numpy() + sharpness + fits / 2
            if last is not None:
                scores += [_overlap(reading > 0, _moved_onto(last, reading) > 0) for reading in readings]
            best = int(scores.argmax())
            prompts = np.array([bounds[best] if fits[best] > _LEAST_FIT else given])
        logits = _despeckled(readings[best])
        if last is not None:
            logits = logits + _moved_onto(last, logits).clip(-_LOYALTY, _LOYALTY)
        self._current[name] = logits
        return Outline(
            region, logits, np.maximum(logits, _despeckled(readings.max(0))), (frame.shape[1], frame.shape[0])
        )


def _overlap(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    return float((first & second).sum() / max((first | second).sum(), 1))


def _moved_onto(last: Logits, logits: Logits) -> Logits:
    """So that a box's jitter does not count as a change of shape."""
    now, before = (np.fft.rfft2(each > 0) for each in (logits, last))
    shared = np.fft.irfft2(now * before.conj(), logits.shape)
    return np.roll(last, np.unravel_index(shared.argmax(), shared.shape), (0, 1))


def _despeckled(logits: Logits) -> Logits:
    """Where the model is unsure, its upsampling leaves a chequered pattern."""
    for _ in "rows", "columns":
        padded = np.pad(logits, ((1, 1), (0, 0)), "edge")
        logits = np.asarray((padded[:-2] + 2 * logits + padded[2:]).T / 4, np.float32)
    return logits


def bounds_of(logits: Logits) -> Values:
    """The box around the object, in shares of the grid."""
    left, top, right, bottom = Image.fromarray(logits > 0).getbbox() or (0, 0, 0, 0)
    return np.array([left, top, right - left, bottom - top]) / len(logits)
