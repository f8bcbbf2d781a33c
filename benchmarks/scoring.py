"""Scoring saved results, against got10k and vot-toolkit. It runs in their environment, `.venv-toolkits`.

The inputs are generated at the size of OTB-100 and VOT2018. Neither side draws plots.
"""

import importlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from followspot.cli import app
from followspot.datasets.folders import facts

TESTS = Path(__file__).parents[1] / "tests" / "evaluation"
RANDOM = np.random.default_rng(0)


def wander(count: int) -> tuple[np.ndarray, np.ndarray]:
    """True boxes, and a tracker's."""
    start = np.array([300, 200, *RANDOM.uniform(30, 160, 2)])
    truth = start + RANDOM.normal(0, 0.3, (count, 4)).cumsum(0) * [9, 9, 0, 0]
    return truth, truth + RANDOM.normal(0, 4, truth.shape)


def save(path: Path, rows: np.ndarray, form: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, form, ",")


def make_otb(folder: Path) -> None:
    for name, row in facts("otb.csv").items():
        first, last = int(row["first"]), int(row["last"])
        truth, boxes = wander(last - first + 1)
        save(folder / "otb" / name / "groundtruth_rect.txt", truth, "%d")
        save(folder / "results" / "mine" / f"{name}.txt", boxes, "%.3f")
        (folder / "otb" / name / "img").mkdir()
        for number in range(1 if name == "David" else first, last + 1):  # got10k counts the frames
            (folder / "otb" / name / "img" / f"{number:04}.jpg").touch()


def make_vot(folder: Path) -> None:
    for number, count in enumerate(RANDOM.integers(60, 660, 60)):
        sequence = folder / "sequences" / f"clip{number}"
        truth, boxes = wander(count)
        x, y, w, h = truth.T
        save(
            sequence / "groundtruth.txt", np.stack([x + 9, y, x + w, y + 9, x + w - 9, y + h, x, y + h - 9], 1), "%.2f"
        )
        for tag in ("camera_motion", "illum_change", "motion_change", "occlusion", "size_change"):
            save(sequence / f"{tag}.tag", RANDOM.random(count) < 0.2, "%d")
        (sequence / "size.txt").write_text("640,480")
        (sequence / "sequence").write_text(f"width=640\nheight=480\nlength={count}\n")
        result = folder / "results" / "mine" / "baseline" / sequence.name / f"{sequence.name}_001.txt"
        save(result, boxes, "%.4f")
        lines = result.read_text().split()
        lines[0], lines[count // 2 : count // 2 + 6] = "1", "200001"
        result.write_text("\n".join(lines))


def best_time(action: Callable[[], object]) -> float:
    """Of four, so that neither side pays for compiling or for a cold disk."""
    times = []
    for _ in range(4):
        began = time.perf_counter()
        with redirect_stdout(io.StringIO()):
            action()
        times.append(time.perf_counter() - began)
    return min(times)


def compare(title: str, ours: list[str], theirs: list[str]) -> None:
    official = importlib.import_module("official")

    def command(*words: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True)

    ways = {
        "as commands": (command("-m", "followspot", *ours), command(str(TESTS / "official.py"), *theirs)),
        "after imports": (lambda: app(ours, standalone_mode=False), lambda: getattr(official, theirs[0])(*theirs[1:])),
    }
    for way, actions in ways.items():
        mine, other = map(best_time, actions)
        print(f"{title}, {way}: {mine:.3f} s against {other:.3f} s, {other / mine:.1f} times as fast (target: 2)")


def main() -> None:
    sys.path.append(str(TESTS))
    with tempfile.TemporaryDirectory() as otb, tempfile.TemporaryDirectory() as vot:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling its many imports would slow the toolkits most
        os.environ["PYTHONPYCACHEPREFIX"] = f"{otb}/bytecode"
        make_otb(Path(otb))
        make_vot(Path(vot))
        ours = ["score", f"{otb}/otb", f"{otb}/results/mine", "--origin", "1", "--json"]
        compare("OTB-100 against got10k", ours, ["score_otb", f"{otb}/otb", f"{otb}/results", "mine"])
        ours = ["score", f"{vot}/sequences", f"{vot}/results/mine", "--json"]
        compare("VOT against vot-toolkit", ours, ["score_vot", vot, "mine"])


if __name__ == "__main__":
    main()
