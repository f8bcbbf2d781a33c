"""Times the library, the command and the page, and prints each figure beside its target. For Linux, on two cores."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from commands import batch, full_hd, length, other_sizes, outputs, start_up
from library import library, seeking
from page import page

HERE = Path(__file__).parent


def scoring(_: Path) -> None:
    subprocess.run([HERE.parent / ".venv-toolkits/bin/python", HERE / "scoring.py"], check=True)


PARTS = {
    part.__name__: part
    for part in (start_up, full_hd, other_sizes, library, seeking, batch, outputs, page, scoring, length)
}

parser = argparse.ArgumentParser("python benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
parser.add_argument("--clips", type=Path, help="a folder that keeps the clips, about 2 GB, for the next run")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    clips = Path(arguments.clips or scratch).absolute()
    clips.mkdir(parents=True, exist_ok=True)
    # An installed package has its bytecode, whatever this environment says.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(clips / "bytecode")
    for name in arguments.only:
        PARTS[name](clips)
