"""Fitting a tracker's confidence to its network, by tracking labelled clips with it."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from followspot.boxes import iou
from followspot.datasets import Sequence
from followspot.datasets.regions import Flags, Floats
from followspot.outputs import replacing
from followspot.trackers.base import State
from followspot.trackers.spot import confidence
from followspot.trackers.spot.tracker import Spot

_ON_TARGET = 0.3  # IoU
_LONGEST = 300  # frames of one clip
_STIFFNESS = 0.5  # of the pull towards the earlier weights, which is what counts where few frames go wrong


def fit_confidence(tracker: Spot, sequences: list[Sequence], frames: int, folder: Path) -> None:
    """Tracks about so many frames, forwards and backwards, and writes the fitted weights into `folder`."""
    stride = max(round(2 * sum(min(len(each), _LONGEST) for each in sequences) / frames), 1)
    examples = [example for sequence in sequences[::stride] for example in _examples(tracker, sequence)]
    weights = np.array(tracker.confidence_weights)
    if examples:
        signs, is_right = map(np.array, zip(*examples, strict=True))
        weights = logistic(signs, is_right, weights, np.array(list(confidence.SIGNS.values())))
    fitted = {
        "version": confidence.VERSION,
        "weights": dict(zip(confidence.SIGNS, weights.round(2).tolist(), strict=True)),
    }
    with replacing(folder / confidence.FILE) as partial:
        partial.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")


def _examples(tracker: Spot, sequence: Sequence) -> Iterator[tuple[tuple[float, ...], bool]]:
    labelled = np.flatnonzero(sequence.visible)
    labelled = labelled[labelled < labelled[0] + _LONGEST]
    start, stop = int(labelled[0]), int(labelled[-1]) + 1
    frames = list(zip(sequence.frames(start, stop), sequence.boxes[start:stop], strict=True))
    for (first, box), *later in (frames, frames[::-1]):
        tracker.init(first, box)
        for picture, truth in later:
            result = tracker.update(picture)
            if result.state is State.TRACKED and np.isfinite(truth[0]):
                yield tracker.confidence.signs, bool(iou(result.box, truth) >= _ON_TARGET)


def logistic(signs: Floats, is_right: Flags, prior: Floats, directions: Floats) -> Floats:
    """Ridge logistic regression by Newton's method. A weight that comes out against its direction is held at 0."""
    is_used = np.ones(len(prior), bool)
    while True:
        used, start = signs[:, is_used], prior[is_used]
        fitted = np.zeros(len(start))
        for _ in range(30):
            chances = (1 + np.tanh(used @ fitted / 2)) / 2
            curvature = used.T * (chances * (1 - chances)) @ used + _STIFFNESS * np.eye(len(start))
            step = np.linalg.solve(curvature, used.T @ (chances - is_right) + _STIFFNESS * (fitted - start))
            fitted -= step / max(abs(step).max() / 4, 1)  # a full step can overshoot
        weights = np.zeros(len(prior))
        weights[is_used] = fitted
        if (weights * directions).min() >= 0:
            return weights
        is_used[(weights * directions).argmin()] = False
