"""Whole commands, from their start to their exit."""

import math
import os
from pathlib import Path

from clips import Clip
from measuring import FOLLOWSPOT, REPEATS, compare, first_row_seconds, measure, python, show

DECODE = """
import sys, av
container = av.open(sys.argv[1])
container.streams.video[0].thread_type = "AUTO"
for frame in container.decode(video=0):
    pass
"""


def start_up(folder: Path) -> None:
    show("followspot --help", measure([*FOLLOWSPOT, "--help"]).seconds, "s", "under 0.3")
    command = Clip(folder, 1920, 1080, 2).track()
    show("First row, 1080p", min(first_row_seconds(command) for _ in range(REPEATS)), "s", "under 1")


def full_hd(folder: Path) -> None:
    """How tracking compares with decoding depends on how hard the clip is to decode, so there are two."""
    for name, is_grainy in ("grainy, 8 Mbit/s", True), ("clean, 2 Mbit/s", False):
        clip = Clip(folder, 1920, 1080, 2, is_grainy=is_grainy)
        forwards = measure(clip.track())
        show(f"Track 1080p, {name}", clip.frames / forwards.seconds, "fps")
        compare(
            "  against PyAV decoding with frame threads", forwards, measure(python(DECODE, clip.path)), "at most 1.4"
        )
        both = measure(clip.track("--frame", clip.middle))
        compare("  both ways from the middle, against forwards", both, forwards, "at most 1.5")
        show("  memory, forwards", forwards.megabytes, "MB", "under 250")
        show("  memory, both ways", both.megabytes, "MB", "under 250")


def other_sizes(folder: Path) -> None:
    small = Clip(folder, 640, 360, 2)
    one = measure(small.track())
    show("Track 360p", small.frames / one.seconds, "fps")
    both = measure(small.track("--frame", small.middle))
    compare("  both ways from the middle, against forwards", both, one, "at most 1.5")
    two, ten, twenty = (measure(small.track(targets=count), 1) for count in (2, 10, 20))
    compare("  ten targets against one", ten, one, "at most 8")
    compare("  twenty against two", twenty, two, "at most 10")
    show("  memory, twenty targets", twenty.megabytes, "MB", "flat", f"two: {two.megabytes:.0f} MB")
    clip = Clip(folder, 1920, 1080, 2, is_grainy=False)
    usual = measure(clip.track())
    for size in "tiny", "huge":
        compare(f"A {size} box at 1080p, against the usual one", measure(clip.track(box=size)), usual)
    huge = Clip(folder, 3840, 2160, 2, 60)
    cost = measure(huge.track(), 1)
    show("Track 4K", huge.frames / cost.seconds, "fps", detail=f"{cost.megabytes:.0f} MB")


def length(folder: Path) -> None:
    clips = Clip(folder, 160, 96, 8), Clip(folder, 160, 96, 80)
    short, long = (measure(clip.track("--frame", clip.middle), 1) for clip in clips)
    compare("20,000 frames against 2,000, both ways", long, short, "at most 10")
    show("  memory", long.megabytes / short.megabytes, "x", "flat", f"{long.megabytes:.0f} / {short.megabytes:.0f} MB")


def batch(folder: Path) -> None:
    clip, jobs = Clip(folder, 640, 360, 4), folder / "jobs.csv"
    jobs.write_text("video,x,y,w,h,output\n" + "".join(f"{clip.path.name},{clip.box},{n}.csv\n" for n in range(6)))
    cores = sorted(os.sched_getaffinity(0))
    command = [*FOLLOWSPOT, "batch", jobs, "--overwrite"]
    one, two = (measure(["taskset", "-c", ",".join(map(str, cores[:count])), *command], 1) for count in (1, 2))
    compare("batch, one core against two", one, two, "at least 1.7")


def outputs(folder: Path) -> None:
    tracks = folder / "tracks.csv"
    long = Clip(folder, 160, 96, 400)
    places = (f"{70 + 60 * math.sin(n / 31):.2f},{40 + 30 * math.sin(n / 13):.2f}" for n in range(long.frames))
    rows = (f"{n},{n / 30:.6f},1,{place},12,12,0.9,tracked\n" for n, place in enumerate(places))
    tracks.write_text("frame,time,id,x,y,w,h,confidence,state\n" + "".join(rows))
    for name, *flags in ("cvat",), ("coco",), ("jsonl",), ("fusion",), ("mlt", "--smooth=2", "--thin=1"):
        cost = measure([*FOLLOWSPOT, "export", tracks, "--video", long.path, "--format", name, *flags], 1)
        show(f"Export 100,000 rows as {name}", cost.seconds, "s", detail=f"{cost.megabytes:.0f} MB")
