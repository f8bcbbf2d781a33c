"""FFTNet's tracking, as in section II-E of the paper: a fixed template, and the response map's weighted peak."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from followspot.boxes import Box, kept_in_frame
from followspot.crops import Picture, Pixels, as_picture, crop
from followspot.errors import choose
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.runtime import CPU, WEIGHTS, load_graph

SCALES = (1.0, 0.98, 1.02)  # the paper's, as are the next three
SCALE_RATE = 0.65
PEAK_SHARE = 0.9
PEAK_REACH = 2  # the side-lobe leaves out 5x5 cells
SIGMA = 1.5  # of the Gaussian filter, in cells
WINDOW_SIGMA = 0.26  # in sides of the box
EVEN_ODDS_PSR = 13.0  # on OTB, about half of the boxes with this PSR are on their target
LOST_BELOW = 0.4


class Peak(NamedTuple):
    shift: NDArray[np.float64]  # x and y from the map's centre, in map sides
    psr: float


def crop_side(w: Any, h: Any) -> Any:
    """The square with the area of a box that has (w + h) / 4 of context on each side."""
    context = (w + h) / 2
    return ((w + context) * (h + context)) ** 0.5


def fading_window(w: float, h: float, cells: int) -> NDArray[np.float32]:
    """A Gaussian of the box's shape, over the cells of its crop: [1, cells, cells]."""
    places = (np.arange(cells) - cells // 2) / cells * crop_side(w, h)
    return np.outer(fading(places, h), fading(places, w)).astype(np.float32)[None]


def fading(places: Any, side: Any) -> Any:
    """Along one axis, for arrays or tensors."""
    return math.e ** (-0.5 * (places / (WINDOW_SIGMA * side)) ** 2)


def find_peak(response: NDArray[np.floating]) -> Peak:
    """Equation 13, and the peak-to-sidelobe ratio, of a filtered map of probabilities."""
    row, column = divmod(int(response.argmax()), len(response))
    top = response[row, column]
    rows, columns = np.nonzero(response >= PEAK_SHARE * top)
    place = np.average([columns, rows], 1, response[rows, columns] + 1e-30)
    is_lobe = np.ones(response.shape, bool)
    is_lobe[max(row - PEAK_REACH, 0) : row + PEAK_REACH + 1, max(column - PEAK_REACH, 0) : column + PEAK_REACH + 1] = 0
    lobe = response[is_lobe]
    return Peak((place + 0.5) / len(response) - 0.5, float((top - lobe.mean()) / (lobe.std() + 1e-9)))


class FFTNet(Tracker):
    def __init__(
        self,
        scales: tuple[float, ...],
        threads: int = 1,
        provider: str = CPU,
        weights: str | os.PathLike[str] | None = None,
        without: str | None = None,
    ) -> None:
        self._fades = not without or choose("part", without, {"window": False})
        folder = Path(weights or WEIGHTS / "fftnet")
        self._scales = scales
        self._remember, self._respond = (
            load_graph(folder / f"{name}.onnx", threads, provider) for name in ("template", "respond")
        )
        self._size, cells = self._respond.get_inputs()[0].shape[1], self._respond.get_outputs()[0].shape[-1]
        blur = np.exp(-0.5 * (np.subtract.outer(np.arange(cells), np.arange(cells)) / SIGMA) ** 2).round(6)
        self._blur = (blur / blur.sum(1, keepdims=True)).astype(np.float32)

    def response(self, frame: Any, scale: float = 1) -> NDArray[np.float32]:
        """The filtered map of probabilities, over the crop around the last box."""
        self._require_start()
        (probabilities,) = self._respond.run(None, {"image": self._crop(as_picture(frame), scale)} | self._template)
        # A row at a time, since BLAS would start threads for the whole product.
        return (self._blur[:, None] @ (probabilities[0, :, None] @ self._blur.T)[:, 0])[:, 0]

    def _start(self, picture: Picture, box: Box) -> None:
        self._box = box
        feed: dict[str, NDArray[Any]] = {"image": self._crop(picture, 1)}
        for entry in self._remember.get_inputs()[1:]:  # graphs of version 1 take no window
            window = fading_window(box.w, box.h, entry.shape[-1])
            feed[entry.name] = window if self._fades else np.ones_like(window)
        spectrum, auto = self._remember.run(None, feed)
        self._template = {"spectrum": spectrum, "auto": auto}

    def _follow(self, picture: Picture) -> Result:
        peaks = {scale: find_peak(self.response(picture, scale)) for scale in self._scales}
        scale = max(peaks, key=lambda scale: peaks[scale].psr)
        last, growth = self._box, 1 + SCALE_RATE * (scale - 1)
        x, y = last.centre + peaks[scale].shift * crop_side(last.w, last.h) * scale
        self._box = kept_in_frame(Box.around(x, y, last.w * growth, last.h * growth), last, *picture.shape[1::-1])
        confidence = 1 - 0.5 ** ((peaks[scale].psr / EVEN_ODDS_PSR) ** 2)
        return Result(self._box, confidence, State.LOST if confidence < LOST_BELOW else State.TRACKED)

    def _crop(self, picture: Picture, scale: float) -> Pixels:
        side = crop_side(*self._box[2:]) * scale
        return crop(picture, Box.around(*self._box.centre, side, side), self._size, self._size)[None]
