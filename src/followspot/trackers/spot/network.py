"""Running the network: a crop's features, what a frame teaches, and the boxes that it proposes.

Boxes in this package are arrays cx, cy, w, h, in pixels of the frame unless stated.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from followspot.crops import Picture, Pixels, crop
from followspot.trackers.light import brightened
from followspot.trackers.runtime import AdaptiveGraph

Floats = NDArray[np.floating]
_SMALL_GRAPH = 2**22  # bytes; the layers of a smaller one are too quick to share among threads


class View(NamedTuple):
    """One crop and its features."""

    origin: Floats  # x, y, 0, 0 of its corner
    scale: float  # frame pixels for each crop pixel
    pixels: Pixels
    brightness: float
    fine: Floats
    coarse: Floats
    signal: Floats

    def local(self, boxes: Floats) -> Floats:
        """Boxes [..., 4] in pixels of the crop."""
        return ((boxes - self.origin) / self.scale).astype(np.float32)

    def in_frame(self, boxes: Floats) -> Floats:
        return boxes.astype(np.float64) * self.scale + self.origin


class Memory(NamedTuple):
    """What the network knows of the target: the first frame and a later one. It is replaced, never changed."""

    tokens: Floats
    filters: Floats  # the first frame's correlation filter, and the running one
    cross: Floats
    auto: Floats
    view: View  # the later frame
    box: Floats


class Cells(NamedTuple):
    scores: Floats  # [cells]
    boxes: Floats  # [4, cells], in pixels of the crop
    response: Floats  # [cells], of the running correlation filter


def mean_side(box: Floats) -> float:
    return math.sqrt(box[2] * box[3])


def _with_fourth_channel(pixels: Pixels) -> Pixels:
    """It has no weight, so each pixel is copied as one word, along with whatever byte follows it."""
    words = np.ndarray(pixels.size // 3, np.uint32, pixels.tobytes() + b"\0", strides=(3,))
    return words.copy().view(np.uint8).reshape(*pixels.shape[:2], 4)


class Network:
    def __init__(self, folder: Path, threads: int, provider: str, context: float, brighten: bool) -> None:
        self._features = AdaptiveGraph(folder / "features.onnx", threads, provider)
        self._predict, self._remember = (
            AdaptiveGraph(path, threads if path.is_file() and path.stat().st_size > _SMALL_GRAPH else 1, provider)
            for path in (folder / "predict.onnx", folder / "remember.onnx")
        )
        _, self._size, _, self._channels = self._features.sessions[0].get_inputs()[0].shape
        self._context, self._brighten = context, brighten

    def look(self, picture: Picture, box: Floats) -> View:
        x, y, w, h = box.tolist()
        side = max(self._context * mean_side(box), 1.2 * max(w, h))  # a long, thin target must fit too
        left, top = x - side / 2, y - side / 2
        pixels = crop(picture, (left, top, side, side), self._size, self._size)
        image = brightened(pixels) if self._brighten else pixels
        image = _with_fourth_channel(image) if self._channels == 4 else image
        sample = pixels[::8, ::8]
        features = self._features.run({"image": image[None]})
        return View(np.array([left, top, 0, 0]), side / self._size, pixels, int(sample.sum()) / sample.size, *features)

    def predict(self, view: View, memory: Memory) -> Cells:
        feed = {"fine": view.fine, "coarse": view.coarse, "signal": view.signal}
        scores, boxes, responses = self._predict.run(feed | {"filters": memory.filters, "tokens": memory.tokens})
        return Cells(scores, boxes, responses[1])

    def first_memory(self, view: View, box: Floats) -> Memory:
        first, cross, auto = self._lesson(view, box, is_first=True)
        tokens = np.concatenate([first, self._lesson(view, box, is_first=False)[0]], -1)
        return Memory(tokens, np.stack([cross / auto] * 2, 2), cross, auto, view, box)

    def learn(self, memory: Memory, view: View, box: Floats, rate: float) -> Memory:
        recent, cross, auto = self._lesson(view, box, is_first=False)
        cross, auto = memory.cross + rate * (cross - memory.cross), memory.auto + rate * (auto - memory.auto)
        tokens = np.concatenate([memory.tokens[..., : recent.shape[-1]], recent], -1)
        filters = memory.filters.copy()
        filters[:, :, 1] = cross / auto
        return Memory(tokens, filters, cross, auto, view, box)

    def _lesson(self, view: View, box: Floats, is_first: bool) -> list[Floats]:
        feed = {"coarse": view.coarse, "signal": view.signal, "box": view.local(box[None])}
        return self._remember.run(feed | {"is_first": np.array([is_first], np.float32)})
