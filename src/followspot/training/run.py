"""A whole training run: from folders of data to exported weights."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from followspot.datasets import load_sequences, load_stills
from followspot.datasets.overlap import overlaps_otb
from followspot.errors import InputError
from followspot.trackers.runtime import WEIGHTS
from followspot.training.canvases import read_canvases, write_canvases
from followspot.training.fftnet import FFTNetRecipe
from followspot.training.loop import Schedule, joined_worker, train
from followspot.training.rankingt import RankingRecipe
from followspot.training.spot import SpotRecipe

Recipe = SpotRecipe | FFTNetRecipe | RankingRecipe

# The schedule is the prototype's, which takes a data-centre GPU; --steps and --minutes cut it to size.
_SCHEDULE = Schedule(steps=28_000, batch_size=128)
MODELS: dict[str, tuple[Recipe, Schedule]] = {
    "spot": (SpotRecipe(), _SCHEDULE),
    "spot-large": (SpotRecipe(crop_size=160, context=3.2), _SCHEDULE),
    "fftnet": (FFTNetRecipe(), Schedule(steps=40 * 12_000 // 128, batch_size=128)),
    "rankingt": (RankingRecipe(), Schedule(steps=20_000, batch_size=8, validation_samples=64)),
    "rankingt-fast": (RankingRecipe(shared_map=True), Schedule(steps=400, batch_size=8, validation_samples=64)),
}


def shipped(model: str) -> Path:
    return WEIGHTS / model / "weights.safetensors"


def train_model(
    data: Sequence[Path],
    folder: Path,
    recipe: Recipe,
    schedule: Schedule,
    start: Path | None = None,
    advance: Callable[[float], None] = lambda share_done: None,
    report: Callable[[str], None] = lambda line: None,
) -> None:
    if start and not start.is_file():
        raise InputError(f"no weights at {start}")
    with joined_worker() as worker:
        if worker.rank == 0:
            settings: dict[str, object] = {"recipe": asdict(recipe), "start": start and str(start.resolve())}
            settings |= {"seed": schedule.seed, "batch size": schedule.batch_size}
            _prepare(data, folder, settings, recipe.leaves_out_otb)
        worker.wait_for_others()
        torch.manual_seed(schedule.seed)  # every process starts from the same weights
        task = recipe.task(read_canvases(folder, worker.device), start)
        train(task, schedule, folder, worker, advance, report)


def _prepare(data: Sequence[Path], folder: Path, settings: dict[str, object], leaves_out_otb: bool) -> None:
    """Cuts the canvases, unless this very run already did."""
    record = folder / "run.json"
    settings = {"data": [str(path.resolve()) for path in data], **settings}
    earlier = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
    changed = [name for name in settings if earlier.get(name) != settings[name]]
    if not earlier and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty and holds no training run; choose another --out")
    if changed and (folder / "checkpoint.safetensors").exists():
        raise InputError(f"{folder} holds a run with another {changed[0]} (see {record}); choose another --out")
    if "data" in changed:
        (folder / "canvases.bin").unlink(missing_ok=True)
    sequences, stills = [], []
    if not (is_cut := (folder / "canvases.bin").exists()):
        for path in data:
            found = load_sequences(path, allow_none=True), load_stills(path, allow_none=True)
            if not any(found):
                raise InputError(f"{path} holds neither sequences nor stills in a known layout")
            sequences += [each for each in found[0] if not (leaves_out_otb and overlaps_otb(each))]
            stills += found[1]
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(settings, indent=2), encoding="utf-8")
    if not is_cut:
        write_canvases(folder, sequences, stills)
