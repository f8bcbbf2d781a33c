"""The default tracker."""

import math

import numpy as np

from followspot.boxes import Box
from followspot.crops import Picture, crop
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.runtime import CPU, WEIGHTS, load_graph

CONTEXT = 3.0


class Spot(Tracker):
    def __init__(self, threads: int = 1, provider: str = CPU) -> None:
        self._look, self._remember = (
            load_graph(WEIGHTS / "spot" / f"{name}.onnx", threads, provider) for name in ("look", "remember")
        )
        self._size = self._look.get_inputs()[0].shape[1]
        axis = np.arange(4, self._size, 8) / self._size - 0.5
        self._window = 0.5 + 0.5 * np.exp(-(axis**2 + axis[:, None] ** 2).ravel() / 0.08)

    def _run(self, picture: Picture) -> list[np.ndarray]:
        side = CONTEXT * math.sqrt(self._box[2] * self._box[3])
        self._origin, self._scale = self._box[:2] - side / 2, side / self._size
        image = crop(picture, (*self._origin, side, side), self._size, self._size)[None]
        return self._look.run(None, {"image": image, "filters": self._filters, "tokens": self._tokens})

    def _learn(self, coarse: np.ndarray, signal: np.ndarray, is_first: bool) -> list[np.ndarray]:
        box = np.array([[*(self._box[:2] - self._origin), *self._box[2:]]], np.float32) / np.float32(self._scale)
        feed = {"coarse": coarse, "signal": signal, "box": box, "is_first": np.array([is_first], np.float32)}
        return self._remember.run(None, feed)

    def _start(self, picture: Picture, box: Box) -> None:
        self._box = np.array([*box.centre, box.w, box.h])
        self._filters = np.zeros(self._look.get_inputs()[1].shape, np.float32)
        self._tokens = np.zeros((1, 2, 128, 1), np.float32)
        _, _, coarse, signal, _ = self._run(picture)
        first, self._cross, self._auto = self._learn(coarse, signal, True)
        self._filters[:] = (self._cross / self._auto)[:, :, None]
        self._tokens = np.concatenate([first, self._learn(coarse, signal, False)[0]], -1)
        self._age = 0

    def _follow(self, picture: Picture) -> Result:
        scores, boxes, coarse, signal, _ = self._run(picture)
        change = abs(np.log(boxes[2:] * self._scale / self._box[2:, None])).sum(0)
        best = (scores * self._window * np.exp(-0.3 * change)).argmax()
        votes = scores * (abs(boxes[:2] - boxes[:2, best, None]).sum(0) < 8) * (scores >= scores[best] / 2)
        found, confidence = boxes @ votes / votes.sum() * self._scale, float(scores[best])
        if confidence > 0.2:
            limit = picture.shape[1::-1]
            self._box[:2] = np.clip(self._origin + found[:2], 0, limit)
            self._box[2:] += 0.5 * confidence * (np.clip(found[2:], 2, limit) - self._box[2:])
        self._age += 1
        if confidence > 0.5 and self._age >= 4:
            recent, cross, auto = self._learn(coarse, signal, False)
            self._cross += 0.06 * (cross - self._cross)
            self._auto += 0.06 * (auto - self._auto)
            self._filters[:, :, 1] = self._cross / self._auto
            self._tokens[..., recent.shape[-1] :] = recent
            self._age = 0
        return Result(Box.around(*self._box.tolist()), confidence, State.TRACKED if confidence > 0.2 else State.LOST)
