"""The one training loop: resumable, bounded in time, on a CPU, on CUDA, or on many of either under torchrun."""

import csv
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from followspot.errors import FollowspotError
from followspot.networks.weights import load_weights, own_tensors, write_tensors
from followspot.outputs import replacing
from followspot.training.checkpoints import Progress, load_checkpoint, save_checkpoint
from followspot.training.step import Step, Task
from followspot.training.workers import Worker

CHECKPOINT, BEST = "checkpoint.safetensors", "best.safetensors"
DECAY_SHARE = 0.75  # of a run, over which the rate falls in a straight line


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # for each process
    minutes: float = math.inf  # the rate falls to its end at whichever limit comes first
    seed: int = 0
    keep: float = 0.0  # the starting weights' share in the result, which limits forgetting (Wortsman et al., 2022)
    compiled: bool = False  # on CUDA it always is
    warm_up_steps: int = 100
    validations: int = 10
    validation_samples: int = 256
    seconds_between_saves: float = 60.0


def train(
    task: Task,
    schedule: Schedule,
    folder: Path,
    worker: Worker,
    advance: Callable[[float], None] = lambda share_done: None,
    report: Callable[[str], None] = lambda line: None,
) -> None:
    """Trains, or carries on from the checkpoint in `folder`, then exports the weights that tracked best there."""
    start = [weight.detach().clone() for weight in task.network.parameters()]
    if schedule.compiled or worker.device.type == "cuda":
        task.compile_parts()
    step = Step(task, optimiser := task.optimiser(), schedule.batch_size, worker)
    checkpoint = folder / CHECKPOINT
    progress = load_checkpoint(checkpoint, task.network, optimiser) if checkpoint.exists() else Progress()
    saved_at, recent = progress.seconds, list[dict[str, float]]()

    def share_done() -> float:
        by_steps = progress.step / schedule.steps if schedule.steps else 1
        return min(max(by_steps, progress.seconds / 60 / schedule.minutes), 1)

    def log() -> None:
        scores = {f"held_out_{name}": value for name, value in _validate(task, schedule).items()}
        progress.curves.append({"step": progress.step, "seconds": progress.seconds} | _average(recent) | scores)
        report("  ".join(f"{name} {value:.5g}" for name, value in progress.curves[-1].items()))
        _write_curves(folder / "curves.csv", progress.curves)
        recent.clear()
        if progress.step and _best(progress) is progress.curves[-1]:
            write_tensors(folder / BEST, own_tensors(task.network))

    if schedule.steps and not progress.curves and worker.rank == 0:
        log()
    while (done := share_done()) < 1:
        began = time.monotonic()
        # Seeded by step, so that a resumed run draws the batches that an unbroken one would.
        torch.manual_seed(hash((schedule.seed, progress.step, worker.rank)))
        recent.append(step(min((progress.step + 1) / schedule.warm_up_steps, 1, 0.01 + (1 - done) / DECAY_SHARE)))
        if not math.isfinite(recent[-1].pop("gradient")):
            raise FollowspotError("training diverged: the gradient is not finite; try a lower rate")
        progress.step += 1
        progress.seconds += worker.agreed(time.monotonic() - began)  # so that all stop at the same step
        if worker.rank > 0:
            continue
        advance(share_done())
        # Validating takes a while, so a short run does it less often.
        is_due = int(share_done() * schedule.validations) > int(done * schedule.validations)
        is_due = share_done() == 1 or (is_due and len(recent) >= schedule.warm_up_steps)
        if is_due:
            log()
        if is_due or progress.seconds - saved_at > schedule.seconds_between_saves:
            save_checkpoint(checkpoint, task.network, optimiser, progress)
            saved_at = progress.seconds
    if worker.rank == 0:
        if (folder / BEST).exists():
            load_weights(folder / BEST, task.network)
        for weight, initial in zip(task.network.parameters(), start, strict=True):
            weight.detach().lerp_(initial, schedule.keep)
        task.eval().export(folder)
        report(_summary(progress, folder))


def _best(progress: Progress) -> dict[str, float]:
    """Of the trained checkpoints, the latest of those that track best."""
    return max(reversed(progress.curves[1:]), key=lambda row: row.get("held_out_auc", 0))


def _summary(progress: Progress, folder: Path) -> str:
    if not progress.step or "held_out_auc" not in (best := _best(progress)):
        return f"Wrote the weights to {folder}"
    before, after = progress.curves[0].get("held_out_auc", 0), best["held_out_auc"]
    verdict = "" if after > before else ", so the starting weights are no worse"
    change = f"AUC on held-out clips went from {before:.3f} to {after:.3f}{verdict}"
    return f"Wrote the weights of step {best['step']:.0f} to {folder}: {change}"


@torch.no_grad()
def _validate(task: Task, schedule: Schedule) -> dict[str, float]:
    task.eval()
    torch.manual_seed(0)  # the same samples every time
    size = min(schedule.validation_samples, schedule.batch_size, 32)
    batches = (task(size, True) for _ in range(min(schedule.validation_samples // size, 32)))
    return _average([{name: value.item() for name, value in each.items()} for each in batches]) | task.validate()


def _average(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: sum(row[name] for row in rows) / len(rows) for name in (rows[0] if rows else ())}


def _write_curves(path: Path, rows: list[dict[str, float]]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[-1]), extrasaction="ignore")
        writer.writeheader()
        writer.writerows({name: round(value, 4) for name, value in row.items()} for row in rows)
