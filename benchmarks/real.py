"""Real footage: the whole command against an OpenCV script, and what many targets and more threads cost."""

import os
from pathlib import Path

from clips import RealClip
from measuring import compare, in_turns, printed, python, show

# OpenCV ships TrackerNano without its model. Where none is named, a loop spends the time that it takes on small frames.
OPENCV_SCRIPT = """
import sys, time, cv2
capture = cv2.VideoCapture(sys.argv[1])
frame = capture.read()[1]
if is_real := len(sys.argv) > 3:
    parameters = cv2.TrackerNano_Params()
    parameters.backbone, parameters.neckhead = sys.argv[3:]
    tracker = cv2.TrackerNano_create(parameters)
    tracker.init(frame, [round(float(value)) for value in sys.argv[2].split(",")])
while (frame := capture.read()[1]) is not None:
    if is_real:
        print(tracker.update(frame))
    else:
        until = time.thread_time() + 0.0044
        while time.thread_time() < until:
            pass
"""
# No command that sees every frame can be quicker than this.
ONLY_DECODING = """
import sys, av
container = av.open(sys.argv[1])
decoder = container.streams.video[0].codec_context
decoder.thread_type, decoder.options = "AUTO", {"skip_loop_filter": "all"}
for frame in container.decode(video=0):
    pass
"""
# Twenty boxes in a grid over the middle of the picture, on frames that are decoded already.
MANY_TARGETS = """
import sys, time, followspot
frames = list(followspot.open_video(sys.argv[1]).frames(0, 60))
boxes = {str(n): (70 + 90 * (n % 5), 60 + 80 * (n // 5), 40, 60) for n in range(20)}
followspot.create()
def seconds(*runs):
    started = time.process_time()
    for run in runs:
        list(followspot.track(frames, run, threads=1))
    return time.process_time() - started
turns = [(seconds(boxes), seconds(*boxes.values())) for _ in range(2)]
print(*map(min, zip(*turns)))
"""
UPDATES = """
import sys, time, cv2, numpy as np, followspot
cv2.setNumThreads(1)
makers = [cv2.TrackerCSRT_create, followspot.create, lambda: followspot.create("spot-large", threads=1),
          lambda: followspot.create("spot-large")]
seconds, count = np.zeros(len(makers)), 0
for folder in sys.argv[1:]:
    first, *frames = (np.asarray(frame) for frame in followspot.open_video(f"{folder}/video.mp4").frames(0, 81))
    box = np.loadtxt(f"{folder}/groundtruth.txt", delimiter=",")[0].round().astype(int).tolist()
    count += len(frames)
    for place, make in enumerate(makers):
        (tracker := make()).init(first, box)
        started = time.perf_counter()
        for frame in frames:
            tracker.update(frame)
        seconds[place] += time.perf_counter() - started
print(*1000 * seconds / count)
"""
ENLARGED = "otb/Skating1", "otb/MotorRolling", "aerial/wakeboard3"
SMALL = "otb/David3", "otb/Coke", "otb/Woman", "aerial/person11"


def real_hd(folder: Path, footage: Path, nano: list[Path]) -> None:
    peer = "TrackerNano" if nano else "4.4 ms a frame"
    for name in ENLARGED:
        clip = RealClip(folder, footage / name)
        script = python(OPENCV_SCRIPT, clip.path, clip.box, *nano)
        theirs, ours, decoding = in_turns(script, clip.track(), python(ONLY_DECODING, clip.path))
        show(f"Track {name} at 1080p", clip.frames / ours.seconds, "fps", detail=f"{ours.megabytes:.0f} MB")
        compare(f"  an OpenCV script with {peer}, against that", theirs, ours, "at least 2")
        compare("  and against only decoding", theirs, decoding)


def trackers(footage: Path) -> None:
    csrt, spot, large, large_on_all = printed(python(UPDATES, *(footage / name for name in SMALL)))
    show("CSRT's update against spot's, on a sample", csrt / spot, "x", "at least 16", f"{csrt:.1f} / {spot:.2f} ms")
    show(
        "spot-large's on one thread against all", large / large_on_all, "x", "", f"{large:.2f} / {large_on_all:.2f} ms"
    )
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    together, apart = printed([*pinned, *python(MANY_TARGETS, footage / "otb/Basketball/video.mp4")])
    detail = f"{together:.2f} s / {apart:.2f} s"
    show("Twenty targets against twenty runs, without decoding", together / apart, "x", "at most 0.7", detail)
