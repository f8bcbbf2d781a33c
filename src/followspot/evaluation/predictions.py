"""Running one tracker over one sequence, with or without resets."""

from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from followspot.datasets import Sequence
from followspot.datasets.regions import Flags, Floats, Regions
from followspot.evaluation.polygons import pixel_iou, upright_box

if TYPE_CHECKING:  # scoring should not wait for ONNX Runtime
    from followspot.evaluation.adapters import Adapter

SKIPPED, STARTED, FAILED = 0, 1, 2  # VOT's codes
RESTART_AFTER = 5  # frames from a failure to the next start


@dataclass(frozen=True, eq=False)
class Prediction(Regions):
    """What a tracker said on each frame of a sequence."""

    confidence: Floats | None = None
    lost: Flags | None = None
    seconds: Floats | None = None  # measured among other jobs: only for the toolkits that demand a file of times


def predict(adapter: "Adapter", sequence: Sequence, *, resets: bool = False) -> Prediction:
    """Starts on the first labelled frame. With `resets`, starts again soon after each frame with no overlap."""
    count, visible = len(sequence), sequence.visible
    boxes, codes = np.full((count, 4), np.nan), np.full(count, np.nan)
    confidence, lost, seconds = np.zeros(count), np.zeros(count, bool), np.zeros(count)
    next_start: int | None = 0
    for index, picture in enumerate(sequence.frames()):
        if next_start is not None and (index < next_start or not visible[index]):
            codes[index] = SKIPPED
            continue
        image = adapter.prepare(picture)
        began = perf_counter()
        if next_start is not None:
            adapter.start(image, _restart_box(sequence, index) if resets else sequence.boxes[index])
            boxes[index], confidence[index], codes[index], next_start = sequence.boxes[index], 1, STARTED, None
        else:
            boxes[index], confidence[index], lost[index] = adapter.read(adapter.tracker.update(image))
        seconds[index] = perf_counter() - began
        if resets and visible[index] and codes[index] != STARTED:
            here = slice(index, index + 1)
            truth = Regions(sequence.boxes[here], None if sequence.polygons is None else sequence.polygons[here])
            if not pixel_iou(Regions(boxes[here]), truth, (picture.shape[1], picture.shape[0]))[0]:
                codes[index], next_start = FAILED, index + RESTART_AFTER
    boxes[~np.isfinite(boxes).all(1)] = np.nan
    if resets:
        boxes[~np.isnan(codes)] = np.nan
    return Prediction(boxes, None, codes if resets else None, np.nan_to_num(confidence), lost, seconds)


def _restart_box(sequence: Sequence, index: int) -> Floats:
    if sequence.polygons is None or np.isnan(sequence.polygons[index, 0]):
        return sequence.boxes[index]
    return upright_box(sequence.polygons[index])
