"""`followspot measure`: its errors on generated clips that `spot` has tracked, and its time for an hour of rows."""

import json
import subprocess
import sys
from pathlib import Path

from clips import Clip
from measuring import FOLLOWSPOT, compare, measure, python, show

SCENES = Path(__file__).with_name("motion_scenes.py")
READ_WITH_CSV = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1])): [float(row[side]) for side in 'xywh']"


def motion_errors(folder: Path) -> None:
    errors = json.loads(subprocess.check_output([sys.executable, SCENES, "errors", folder]))
    for kind, name, unit, target in (
        ("distance", "Distance, worst error", "%", "at most 2"),
        ("g", "g, worst error", "%", "at most 1"),
        ("crossing", "A zone's edge, worst error", "fr.", "at most 1"),
        ("still", "A still target's travel a second, of its size", "%", "under 1"),
    ):
        worst = max(errors[kind], key=lambda clip: abs(errors[kind][clip]))
        show(name, abs(errors[kind][worst]), unit, target, f"{worst}, of {len(errors[kind])} clips")


def motion_speed(folder: Path) -> None:
    clip, tracks = Clip(folder, 640, 360, 432, is_grainy=False), folder / "hour.csv"
    measure([sys.executable, SCENES, "hour", tracks], 1)
    command = [
        *FOLLOWSPOT,
        "measure",
        tracks,
        "--scale=100,300,460,300=2m",
        "--zone=a=0,0,320,360",
        "--zone=b=320,180,80",
    ]
    alone = measure([*command, "--json"])
    show("Measure an hour of three targets", alone.seconds, "s", "under 5", f"{alone.megabytes:.0f} MB")
    compare("  against only reading it with Python's csv", alone, measure(python(READ_WITH_CSV, tracks)))
    for name, flags in (
        ("with the video", ["--json"]),
        ("with the video, to a report", ["-o", folder / "hour.html"]),
        ("with the video, to a CSV of every frame", ["-o", folder / "hour-motion.csv"]),
    ):
        cost = measure([*command, "--video", clip.path, "--overwrite", *flags])
        show(f"  {name}", cost.seconds, "s", "under 5", f"CPU {cost.cpu_seconds:.2f} s, {cost.megabytes:.0f} MB")
