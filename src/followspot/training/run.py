"""A whole training run: from folders of data to exported weights."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import torch

from followspot import datasets
from followspot.datasets.overlap import overlaps_otb
from followspot.errors import InputError
from followspot.fingerprints import fingerprint
from followspot.trackers.runtime import WEIGHTS
from followspot.training import material
from followspot.training.bank import PIXELS, read_bank, write_bank
from followspot.training.creatures import drawn_creatures
from followspot.training.fftnet import FFTNetRecipe
from followspot.training.loop import CHECKPOINT, Schedule, train
from followspot.training.rankingt import RankingRecipe
from followspot.training.rankingt_fast import FastRankingRecipe
from followspot.training.spot import LARGE, SpotRecipe
from followspot.training.workers import joined_worker

Recipe = SpotRecipe | FFTNetRecipe | RankingRecipe | FastRankingRecipe

MODELS: dict[str, tuple[Recipe, Schedule]] = {
    "spot": (SpotRecipe(), Schedule(steps=50_000, batch_size=24)),
    "spot-large": (LARGE, Schedule(steps=20_000, batch_size=12)),
    "fftnet": (FFTNetRecipe(), Schedule(steps=40 * 12_000 // 128, batch_size=128)),
    "rankingt": (RankingRecipe(), Schedule(steps=6_000, batch_size=48)),
    "rankingt-fast": (FastRankingRecipe(), Schedule(steps=3_000, batch_size=96)),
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
    torch.set_flush_denormal(True)  # on a CPU they would slow some steps many times over
    sequences, stills = _load(data, recipe.leaves_out_otb)
    held_out = list(chain.from_iterable(map(material.held_out_sequences, sequences)))
    held_out = held_out or material.held_out_sequences(list(chain.from_iterable(sequences)))
    if not held_out and not material.held_out_stills(stills):
        raise InputError("training needs two sequences or two stills with a usable box, as one is held out")
    with joined_worker() as worker:
        if worker.rank == 0:
            settings = {"data": _fingerprint(sequences, stills), "recipe": asdict(recipe)}
            settings |= {"start": fingerprint(start, by_content=True), "seed": str(schedule.seed)}
            _claim(folder, settings | {"batch size": str(schedule.batch_size)})
            if not (folder / PIXELS).exists():
                creatures = drawn_creatures(min(4 + len(stills) // 20 + sum(map(len, sequences)), 800))
                videos = material.from_sequences(sequences, set(held_out))
                write_bank(folder, chain(videos, material.from_stills(stills), creatures))
        worker.agreed(0)  # the others wait for the bank
        torch.manual_seed(schedule.seed)  # every process starts from the same weights
        task = recipe.task(read_bank(folder, worker.device), held_out, start)
        train(task, schedule, folder, worker, advance, report)
        if worker.rank == 0:
            task.calibrate(list(chain.from_iterable(sequences)), folder)


def _load(data: Sequence[Path], leaves_out_otb: bool) -> tuple[list[list[datasets.Sequence]], list[datasets.Still]]:
    """Each folder's sequences, and all stills."""
    sequences, stills = [], []
    for path in data:
        found = datasets.load_sequences(path, allow_none=True), datasets.load_stills(path, allow_none=True)
        if not any(found):
            raise InputError(
                f"{path} holds neither sequences nor stills in a known layout; `followspot label` makes some"
            )
        sequences.append([each for each in material.usable(found[0]) if not (leaves_out_otb and overlaps_otb(each))])
        stills += found[1]
    return sequences, stills


def _fingerprint(sequences: list[list[datasets.Sequence]], stills: list[datasets.Still]) -> str:
    videos = [[(each.name, each.boxes, each.footage.files()) for each in some] for some in sequences]
    return fingerprint(videos, [(still.name, still.objects) for still in stills])


def _claim(folder: Path, settings: dict[str, object]) -> None:
    """The folder must be empty, or hold this very run or one that never got as far as a checkpoint."""
    record = folder / "run.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else {}
    changed = [name for name in settings if earlier.get(name) != settings[name]]
    if not earlier and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty and holds no training run; choose another folder")
    if changed and (folder / CHECKPOINT).exists():
        what = "other data" if changed[0] == "data" else f"another {changed[0]}"
        raise InputError(f"{folder} holds a run with {what}; choose another folder, and start from its {CHECKPOINT}")
    if "data" in changed:
        (folder / PIXELS).unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(settings, indent=2), encoding="utf-8")
