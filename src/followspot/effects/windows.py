"""Effects that show a moving window on the picture: the following crop, and stabilising."""

from abc import abstractmethod
from fractions import Fraction
from typing import ClassVar

import numpy as np

from followspot.boxes import Box
from followspot.effects.aligning import Aligner
from followspot.effects.base import Effect
from followspot.shots import shots_of
from followspot.targets import Row, State
from followspot.targets.curves import Values, gaussian, interpolated
from followspot.video import DrawableFrame, Frame

_CATCH_UP_ROUNDS = 4


class Window(Effect):
    """It starts anew in each shot. While the target is not found, it glides to where that comes back."""

    purpose: ClassVar[str]
    jolt: ClassVar[float]  # see `shots_of`

    def prepare(self) -> None:
        video, self._track = self.video, self.tracks.single(self.purpose)
        self._frame = np.array([video.width, video.height])
        if size := self.settings.dimensions:
            self.pixel_aspect = Fraction(1)
        shape = np.array([(size[0] / size[1] if size else self._ratio()) / float(video.pixel_aspect), 1])
        fitted = shape * (self._frame / shape).min() / self.settings.zoom
        even = np.minimum(np.maximum(np.rint(fitted / 2), 1) * 2, np.maximum(self._frame // 2 * 2, 1))
        self._size = even.astype(int)
        self._corners = np.tile((self._frame - self._size) / 2, (video.count, 1))
        for shot in shots_of(video, self.tracks.tracks, jolt=self.jolt):
            if len(found := self._track.between(shot.start, shot.stop)):
                boxes = interpolated(np.arange(shot.start, shot.stop), found.frames, found.boxes)
                self._corners[shot.start : shot.stop] = self._path(boxes)

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        window = drawable.window(*self._corners[frame.index].tolist(), *self._size.tolist())
        return window.resized(*size) if (size := self.settings.dimensions) else window

    def rows(self) -> list[Row]:
        """The window itself, as a track."""
        size, times = self._size.tolist(), self.video.times
        return [
            Row(frame, times[frame], self._track.name, Box(*corner, *size), 1, State.TRACKED)
            for frame, corner in enumerate(self._corners.tolist())
        ]

    @abstractmethod
    def _ratio(self) -> float:
        """The window's width over its height, as shown."""

    @abstractmethod
    def _path(self, boxes: Values) -> Values:
        """The window's top-left corner on each frame of a shot."""


class Crop(Window):
    """It follows as a camera operator would."""

    uses = ("aspect", "size", "zoom", "steadiness")
    purpose, jolt = "a crop", 0.1

    def _ratio(self) -> float:
        return self.settings.ratio

    def _path(self, boxes: Values) -> Values:
        centred = boxes[:, :2] + (boxes[:, 2:] - self._size) / 2
        slack = np.maximum(self._size - boxes[:, 2:], 0) / 2
        low, high = (np.clip(centred + side * slack, 0, self._frame - self._size) for side in (-1, 1))
        path, sigma = np.clip(centred, low, high), self.settings.steadiness * self.fps
        # Where the smooth path would lose the target it is pulled back, and the kink is smoothed a little less.
        for _ in range(_CATCH_UP_ROUNDS):
            path, sigma = np.clip(gaussian(path, sigma), low, high), sigma / 2
        return path


class Stabilise(Window):
    """It holds the target at its usual place in the shot, which leaves the least black around the picture."""

    uses = ("size", "zoom")
    purpose, jolt = "stabilising", 0.5  # it smooths nothing, so a cut only says where to hold the target

    def prepare(self) -> None:
        super().prepare()
        self._aligner = Aligner(self.fps)

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        row = self._track.at(frame.index)
        self._corners[frame.index] += self._aligner.correction(frame, row and row.box)
        return super().apply(drawable, frame)

    def _ratio(self) -> float:
        return float(self.video.width * self.video.pixel_aspect / self.video.height)

    def _path(self, boxes: Values) -> Values:
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        return centres - np.median(centres, axis=0) * self._size / self._frame
