"""The library, in a program of its own."""

import statistics
from pathlib import Path

from clips import Clip
from measuring import compare, measure, printed, python, show

TRACK = """
import sys, followspot
for row in followspot.track(sys.argv[1], tuple(map(float, sys.argv[2].split(",")))):
    pass
"""
OWN_LOOP = """
import sys, time, numpy as np, followspot
first, *frames = (np.asarray(frame) for frame in followspot.open_video(sys.argv[1]).frames(0, 120))
swapped = [frame[..., ::-1].copy() for frame in (first, *frames)]
for tracker, (first, *frames) in (followspot.create(), [first, *frames]), (followspot.opencv.create(), swapped):
    tracker.init(first, tuple(map(float, sys.argv[2].split(","))))
    started = time.perf_counter()
    for frame in frames:
        tracker.update(frame)
    print((time.perf_counter() - started) / len(frames))
"""
JUMP = """
import random, sys, time, numpy as np, followspot
started = time.perf_counter()
video = followspot.open_video(sys.argv[1])
np.asarray(video.frame(0))
count = video.count
print(time.perf_counter() - started)
for index in random.Random(0).sample(range(count), 15):
    started = time.perf_counter()
    np.asarray(video.frame(index))
    print(time.perf_counter() - started)
"""


def library(folder: Path) -> None:
    clip = Clip(folder, 1920, 1080, 2)
    compare("followspot.track, against the command", measure(python(TRACK, clip.path, clip.box)), measure(clip.track()))
    for size, box in clip.boxes.items():
        plain, like_opencv = printed(python(OWN_LOOP, clip.path, box))
        show(f"update on 1080p arrays, {size} box", 1000 * plain, "ms", detail=f"BGR {1000 * like_opencv:.2f} ms")


def seeking(folder: Path) -> None:
    opening, *jumps = printed(python(JUMP, Clip(folder, 1920, 1080, 72).path))
    show("Open and index ten minutes of 1080p", opening, "s", "under 2")
    worst = f"worst {1000 * max(jumps):.0f} ms"
    show("  jump to a frame, median", 1000 * statistics.median(jumps), "ms", "under 300", worst)
