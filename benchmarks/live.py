"""How old a row is when it comes out, on a pipe that is fed in real time."""

import json
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from measuring import FOLLOWSPOT, python, show

sys.path.append(str(Path(__file__).parents[1] / "tests"))

RATE, SECONDS = 30, 4
SETTLED = RATE  # frames; before them the command is still starting

SLOW_TRACKER = """
import json, sys, time, followspot
class Slow(followspot.Tracker):
    def _start(self, picture, box):
        self.result = followspot.Result(box, 1.0, followspot.State.TRACKED)
    def _follow(self, picture):
        time.sleep(float(sys.argv[1]))
        return self.result
for row in followspot.track("-", (80, 56, 32, 32), tracker=Slow, live=sys.argv[2] == "live"):
    print(json.dumps({"frame": row.frame}), flush=True)
"""


def ages(command: list[object], chunks: list[bytes]) -> list[float]:
    """For each row, the milliseconds since its frame was written."""
    from live_sources import paced

    written = []

    def feed() -> None:
        for chunk in paced(chunks, RATE):
            written.append(time.perf_counter())
            process.stdin.write(chunk)
        process.stdin.close()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), bufsize=0, **pipes) as process:
        threading.Thread(target=feed).start()
        arrivals = [(json.loads(line)["frame"], time.perf_counter()) for line in process.stdout]
    if process.returncode:
        sys.exit(f"{command} failed")
    return [1000 * (moment - written[frame]) for frame, moment in arrivals if SETTLED <= frame < len(chunks) - 3]


def live(_: Path) -> None:
    from footage import picture
    from live_sources import encoded

    nut, ts = (
        encoded(RATE * SECONDS, format, draw=lambda index: picture(index, 640, 360), rate=RATE)
        for format in ("nut", "mpegts")
    )
    track = [*FOLLOWSPOT, "track", "-", "--box=80,56,32,32", "--live", "--format=jsonl"]
    for name, command, chunks, update in (
        ("spot, NUT", track, nut, 0),
        ("spot, MPEG-TS", track, ts, None),
        ("a tracker of 100 ms", python(SLOW_TRACKER, 0.1, "live"), nut, 100),
        ("a tracker of 500 ms", python(SLOW_TRACKER, 0.5, "live"), nut, 500),
        ("a tracker of 50 ms, not live", python(SLOW_TRACKER, 0.05, "every"), nut, None),
    ):
        times = ages(command, chunks)
        target = "" if update is None else f"about {update + 1000 / RATE:.0f}"
        show(f"The oldest row: {name}", max(times), "ms", target, f"median {statistics.median(times):.0f} ms")
