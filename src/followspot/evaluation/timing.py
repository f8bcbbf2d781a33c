"""Speed: `update` alone, on decoded frames, on one thread, with the trackers taking turns."""

from itertools import islice
from time import perf_counter, process_time, sleep
from typing import NamedTuple

import numpy as np

from followspot.datasets import Sequence
from followspot.evaluation.adapters import CSRT, TrackerSpec

WINDOWS, WINDOW_FRAMES = 20, 30  # the default sample
TURN = 10  # frames: few enough that all trackers meet the same load, enough that each runs with warm caches

_warmed_up: set[str] = set()


class Window(NamedTuple):
    specs: list[TrackerSpec]
    sequence: Sequence
    start: int  # the frame to initialise on
    stop: int


def choose_windows(specs: list[TrackerSpec], sequences: list[Sequence], every_frame: bool) -> list[Window]:
    """The sample is spread evenly over all frames, so that each sequence weighs as much as in a full pass."""
    ends = np.cumsum([len(sequence) for sequence in sequences])
    if every_frame or ends[-1] <= WINDOWS * WINDOW_FRAMES:
        return [Window(specs, each, int(each.visible.argmax()), len(each)) for each in sequences]
    windows = []
    for place in (np.arange(WINDOWS) + 0.5) * ends[-1] / WINDOWS:
        index = int(np.searchsorted(ends, place))
        sequence = sequences[index]
        wanted = min(place - ends[index], -WINDOW_FRAMES - 1) + len(sequence)
        labelled = np.flatnonzero(sequence.visible)
        start = int(labelled[np.abs(labelled - wanted).argmin()])
        windows.append(Window(specs, sequence, start, min(start + WINDOW_FRAMES + 1, len(sequence))))
    return windows


def time_window(window: Window) -> list[float]:
    """Each tracker's seconds."""
    pictures = window.sequence.frames(window.start, window.stop)
    first, box = np.array(next(pictures)[:, :], order="C"), window.sequence.boxes[window.start]
    adapters = [spec.build() for spec in window.specs]
    for spec, adapter in zip(window.specs, adapters, strict=True):
        if spec.label not in _warmed_up:
            _warmed_up.add(spec.label)
            adapter.start(adapter.prepare(first), box)
            adapter.tracker.update(adapter.prepare(first))
        adapter.start(adapter.prepare(first), box)
    seconds = [0.0] * len(adapters)
    while frames := [np.array(picture[:, :], order="C") for picture in islice(pictures, TURN)]:
        _wait_for_decoder()
        for index, adapter in enumerate(adapters):
            images = [adapter.prepare(frame) for frame in frames]
            update = adapter.tracker.update
            began = perf_counter()
            for image in images:
                update(image)
            seconds[index] += perf_counter() - began
    return seconds


def _wait_for_decoder() -> None:
    """Frames are decoded a few ahead on another thread, which would compete with the first tracker of a turn."""
    for _ in range(100):
        before = process_time()
        sleep(0.002)
        if process_time() - before < 0.0005:
            return


def speeds(timed: list[tuple[Window, list[float]]]) -> dict[str, dict[str, float]]:
    """Frames over total time. A mean of rates would flatter a tracker with a few slow frames."""
    frames = sum(window.stop - window.start - 1 for window, _ in timed)
    if not frames:
        return {}
    totals = np.sum([seconds for _, seconds in timed], 0).tolist()
    seconds = {spec.label: total for spec, total in zip(timed[0][0].specs, totals, strict=True)}
    return {
        label: {"fps": frames / total, "ms": 1000 * total / frames, "frames": frames}
        | ({"times_csrt": seconds[CSRT] / total} if CSRT in seconds else {})
        for label, total in seconds.items()
    }
