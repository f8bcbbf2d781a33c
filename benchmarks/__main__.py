"""Times the library, the command and the page, and prints each figure beside its target. For Linux, on two cores."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from commands import batch, full_hd, length, other_sizes, outputs, start_up
from library import library, seeking
from live import live
from motion import motion_errors, motion_speed
from page import page
from real import real_hd, trackers
from rendering import rendering

HERE = Path(__file__).resolve().parent


def scoring(_: Path) -> None:
    subprocess.run([HERE.parent / ".venv-toolkits/bin/python", HERE / "scoring.py"], check=True)


def real(clips: Path) -> None:
    if not arguments.footage.is_dir():
        print(f"Skipped the real clips, since there is no {arguments.footage}; name their folder with --footage")
        return
    real_hd(clips, arguments.footage, arguments.nano)
    trackers(arguments.footage)


PARTS = {
    part.__name__: part
    for part in (
        start_up,
        real,
        live,
        full_hd,
        other_sizes,
        library,
        seeking,
        batch,
        rendering,
        outputs,
        page,
        scoring,
        motion_errors,
        motion_speed,
        length,
    )
}

parser = argparse.ArgumentParser("python benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
parser.add_argument("--clips", type=Path, help="a folder that keeps the clips, about 2 GB, for the next run")
parser.add_argument("--footage", type=Path, default=HERE.parents[1] / "shared/data/eval", help="EVAL of the manual")
parser.add_argument("--nano", nargs=2, type=Path, default=[], metavar=("BACKBONE", "HEAD"), help="TrackerNano's model")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    clips = Path(arguments.clips or scratch).absolute()
    clips.mkdir(parents=True, exist_ok=True)
    # An installed package has its bytecode, whatever this environment says.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(clips / "bytecode")
    for name in arguments.only:
        started = time.perf_counter()
        PARTS[name](clips)
        print(f"({name} took {time.perf_counter() - started:.0f} s)\n", flush=True)
