"""Judging weights by tracking: what is better on single frames can be far worse once it feeds on its own boxes."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from followspot.boxes import iou
from followspot.crops import Picture
from followspot.datasets import Sequence
from followspot.evaluation.metrics import success_curve
from followspot.trackers.base import Tracker

LENGTH = 60  # frames; a shorter clip plays to and fro, so that errors have time to build up


def replays(sequences: list[Sequence], frames: int) -> Iterator[tuple[list[Picture], np.ndarray]]:
    """About so many frames, with their true boxes or NaN, from sequences spread over the list."""
    count = min(frames // LENGTH, len(sequences))
    for sequence in (sequences[number * len(sequences) // count] for number in range(count)):
        labelled = np.flatnonzero(sequence.visible)
        start, stop = int(labelled[0]), int(min(labelled[-1] + 1, labelled[0] + LENGTH))
        pictures = list(sequence.frames(start, stop))
        order = list(islice(cycle([*range(stop - start), *range(stop - start - 2, 0, -1)]), LENGTH))
        yield [pictures[index] for index in order], sequence.boxes[start:stop][order]


def tracking_auc(tracker: Tracker, sequences: list[Sequence], frames: int) -> float:
    scores = []
    for (first, *later), truth in replays(sequences, frames):
        boxes = np.array([tracker.init(first, truth[0]).box, *(tracker.update(picture).box for picture in later)])
        scores.append(success_curve(iou(boxes, truth)[np.isfinite(truth[:, 0])]).mean())
    return float(np.mean(scores))
