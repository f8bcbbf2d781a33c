"""Times the whole commands on generated clips, and prints each figure beside its target. For Linux, on two cores.

python benchmarks/end_to_end.py [FOLDER [PART...]]

FOLDER keeps the clips, about 1 GB, for the next run. The parts are listed at the end; `length` takes longest.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

REPEATS = 2
LOOP = 250  # frames until the scene repeats, which is also x264's distance between key frames
FOLLOWSPOT = [sys.executable, "-m", "followspot"]

# Everything heavy runs in children, since a child's peak memory counts its parent's from before the exec.
MAKE = """
import sys, av, numpy as np
from PIL import Image
path, width, height, loop, is_grainy = sys.argv[1], *map(int, sys.argv[2:])
random = np.random.default_rng(0)
def texture(w, h, *cells):
    layers = [Image.fromarray(random.integers(0, 256, (h // c + 2, w // c + 2, 3), np.uint8)) for c in cells]
    return np.mean([np.asarray(layer.resize((w, h), Image.BICUBIC)) for layer in layers], 0).astype(np.uint8)
side, pan = height // 8, height // 5
cells = (200, 60, 20, 6, 3) if is_grainy else (200, 60, 20)
ground, target = texture(width + 2 * pan, height + 2 * pan, *cells), texture(side, side, side // 5 + 1)
grain = random.integers(0, 1 + 12 * is_grainy, (height + 64, width + 64, 1), np.uint8)
with av.open(path, "w") as container:
    rate = str(width * height * (4 if is_grainy else 1))  # 8 or 2 Mbit/s at 1080p
    stream = container.add_stream("libx264", 30, width=width, height=height, options={"preset": "veryfast", "b": rate})
    stream.thread_type = "AUTO"
    for index in range(loop):
        sway, (dy, dx) = np.sin(2 * np.pi * index / loop * np.array([1, 2])), random.integers(0, 64, 2)
        left, top = (pan + pan * sway).astype(int)
        pixels = ground[top : top + height, left : left + width].copy()
        x, y = (np.array([width // 2, height // 2]) - 2 * side * sway).astype(int)
        pixels[y : y + side, x : x + side] = target
        pixels = np.minimum(pixels, 240) + grain[dy : dy + height, dx : dx + width]
        container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
    container.mux(stream.encode())
"""
REPEAT = """
import sys, av
with av.open(sys.argv[2], "w") as output:
    stream = output.add_stream_from_template(av.open(sys.argv[1]).streams.video[0])
    for turn in range(int(sys.argv[3])):
        with av.open(sys.argv[1]) as source:
            shift = turn * source.streams.video[0].duration
            for packet in source.demux():
                if packet.size:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
"""
DECODE = """
import sys, av
container = av.open(sys.argv[1])
if sys.argv[2:]:
    container.streams.video[0].thread_type = sys.argv[2]
for frame in container.decode(video=0):
    pass
"""
OPENCV_LOOP = """
import sys, time, cv2
capture = cv2.VideoCapture(sys.argv[1])
while capture.read()[0]:
    until = time.thread_time() + 0.0044
    while time.thread_time() < until:
        pass
"""
JUMP = """
import random, sys, time, numpy as np, followspot
started = time.perf_counter()
video = followspot.open_video(sys.argv[1])
np.asarray(video.frame(0))
count = video.count
print(time.perf_counter() - started)
for index in random.Random(0).sample(range(count), 30):
    started = time.perf_counter()
    np.asarray(video.frame(index))
    print(time.perf_counter() - started)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def python(code: str, *arguments: object) -> list[object]:
    return [sys.executable, "-c", code, *arguments]


def measure(command: Sequence[object], repeats: int = REPEATS) -> Cost:
    """The quickest of a few runs."""
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                errors.seek(0)
                sys.exit(errors.read())
        costs.append(Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3))
    return min(costs)


def first_row_seconds(command: list[object]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline() and process.stdout.readline()
        seconds = time.perf_counter() - started
        process.kill()
    return seconds


def show(name: str, value: float, unit: str, target: str = "", detail: str = "") -> None:
    print(f"{name:58}{value:9.2f} {unit:4}{target:14}{detail}", flush=True)


def compare(name: str, first: Cost, second: Cost, target: str = "") -> None:
    detail = f"{first.seconds:.2f} s / {second.seconds:.2f} s (CPU {first.cpu_seconds:.2f} / {second.cpu_seconds:.2f})"
    show(name, first.seconds / second.seconds, "x", target, detail)


class Clip:
    def __init__(
        self, folder: Path, width: int, height: int, loops: int, loop: int = LOOP, is_grainy: bool = True
    ) -> None:
        name = f"{height}p{'' if is_grainy else '-clean'}"
        once, self.path = folder / f"{name}.mp4", folder / f"{name}-{loops}.mp4"
        for path, command in (
            (once, python(MAKE, once, width, height, loop, int(is_grainy))),
            (self.path, python(REPEAT, once, self.path, loops)),
        ):
            if not path.exists():
                measure(command, 1)
        self.frames, self.middle = loops * loop, loops // 2 * loop
        self.box = f"{width // 2},{height // 2},{height // 8},{height // 8}"

    def track(self, *flags: object, targets: int = 1) -> list[object]:
        return [*FOLLOWSPOT, "track", self.path, *[f"--box={self.box}"] * targets, *flags]


def start_up(folder: Path) -> None:
    show("followspot --help", measure([*FOLLOWSPOT, "--help"]).seconds, "s", "under 0.3")
    command = Clip(folder, 1920, 1080, 6).track()
    show("First row, 1080p", min(first_row_seconds(command) for _ in range(REPEATS)), "s", "under 1")


def full_hd(folder: Path) -> None:
    """How tracking compares with decoding depends on how hard the clip is to decode, so there are two."""
    for name, is_grainy in ("grainy, 8 Mbit/s", True), ("clean, 2 Mbit/s", False):
        clip = Clip(folder, 1920, 1080, 6, is_grainy=is_grainy)
        forwards = measure(clip.track())
        show(f"Track 1080p, {name}", clip.frames / forwards.seconds, "fps")
        for peer, command, target in (
            ("PyAV decoding alone", python(DECODE, clip.path), "at most 1.4"),
            ("PyAV with frame threads", python(DECODE, clip.path, "AUTO"), "at most 1.4"),
            ("an OpenCV loop with 4.4 ms a frame", python(OPENCV_LOOP, clip.path), "at most 0.5"),
        ):
            compare(f"  against {peer}", forwards, measure(command), target)
        both = measure(clip.track("--frame", clip.middle))
        compare("  both ways from the middle, against forwards", both, forwards, "at most 1.5")
        show("  memory, forwards", forwards.megabytes, "MB", "under 250")
        show("  memory, both ways", both.megabytes, "MB", "under 250")


def other_sizes(folder: Path) -> None:
    small = Clip(folder, 640, 360, 6)
    one = measure(small.track())
    show("Track 360p", small.frames / one.seconds, "fps")
    both = measure(small.track("--frame", small.middle))
    compare("  both ways from the middle, against forwards", both, one, "at most 1.5")
    compare("  ten targets against one", measure(small.track(targets=10), 1), one, "at most 8")
    huge = Clip(folder, 3840, 2160, 2, 60)
    cost = measure(huge.track(), 1)
    show("Track 4K", huge.frames / cost.seconds, "fps", detail=f"{cost.megabytes:.0f} MB")


def length(folder: Path) -> None:
    clips = Clip(folder, 160, 96, 40), Clip(folder, 160, 96, 400)
    short, long = (measure(clip.track("--frame", clip.middle), 1) for clip in clips)
    compare("100,000 frames against 10,000, both ways", long, short, "at most 10")
    show("  memory", long.megabytes / short.megabytes, "x", "flat", f"{long.megabytes:.0f} / {short.megabytes:.0f} MB")


def seeking(folder: Path) -> None:
    command = python(JUMP, Clip(folder, 1920, 1080, 72).path)
    opening, *jumps = map(float, subprocess.check_output(list(map(str, command))).split())
    show("Open and index ten minutes of 1080p", opening, "s", "under 2")
    show(
        "  jump to a frame, median",
        1000 * statistics.median(jumps),
        "ms",
        "under 300",
        f"worst {1000 * max(jumps):.0f} ms",
    )


def batch(folder: Path) -> None:
    clip, jobs = Clip(folder, 640, 360, 6), folder / "jobs.csv"
    jobs.write_text("video,x,y,w,h,output\n" + "".join(f"{clip.path.name},{clip.box},{n}.csv\n" for n in range(6)))
    cores = sorted(os.sched_getaffinity(0))
    command = [*FOLLOWSPOT, "batch", jobs, "--overwrite"]
    one, two = (measure(["taskset", "-c", ",".join(map(str, cores[:count])), *command], 1) for count in (1, 2))
    compare("batch, one core against two", one, two, "at least 1.7")


def outputs(folder: Path) -> None:
    clip, tracks = Clip(folder, 1920, 1080, 1), folder / "tracks.csv"
    measure(clip.track("-o", tracks, "--overwrite"), 1)
    for effect in "boxes", "blur", "crop":
        command = [
            *FOLLOWSPOT,
            "render",
            clip.path,
            tracks,
            "--effect",
            effect,
            "-o",
            folder / "out.mp4",
            "--overwrite",
        ]
        show(f"Render {effect}, 1080p", clip.frames / measure(command, 1).seconds, "fps")
    long = Clip(folder, 160, 96, 400)
    rows = (f"{n},{n / 30:.6f},1,{n % 97}.5,{n % 41}.25,12,12,0.9,tracked\n" for n in range(long.frames))
    tracks.write_text("frame,time,id,x,y,w,h,confidence,state\n" + "".join(rows))
    for name, *flags in ("cvat",), ("coco",), ("mlt", "--smooth=2", "--thin=1"):
        cost = measure([*FOLLOWSPOT, "export", tracks, "--video", long.path, "--format", name, *flags], 1)
        show(f"Export 100,000 rows as {name}", cost.seconds, "s", detail=f"{cost.megabytes:.0f} MB")


PARTS: list[Callable[[Path], None]] = [start_up, full_hd, other_sizes, seeking, batch, outputs, length]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clips = Path(sys.argv[1] if sys.argv[1:] else scratch)
        clips.mkdir(exist_ok=True)
        # An installed package has its bytecode, whatever this environment says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(clips / "bytecode")
        for part in PARTS:
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(clips)
