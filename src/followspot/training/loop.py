"""The one training loop: resumable, bounded in time, on a CPU, on CUDA, or on many of either under torchrun."""

import csv
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

import torch

# Its default arguments capture the process group. Imported later, by the optimiser, it would keep the group's threads
# alive until the interpreter ends, where they can abort a finished run.
import torch.distributed.nn
from torch import Tensor, distributed, nn

from followspot.errors import FollowspotError
from followspot.networks.weights import save_weights
from followspot.outputs import replacing
from followspot.training.checkpoints import Progress, load_checkpoint, save_checkpoint

Measures = dict[str, Tensor]  # "loss" is what training lowers; the others are only logged


class Task(Protocol):
    """What a model brings to the loop."""

    @property
    def network(self) -> nn.Module: ...

    def optimiser(self) -> torch.optim.Optimizer: ...

    def measure(self, batch_size: int, held_out: bool) -> Measures:
        """Draws a batch with PyTorch's global generator, and runs the network on it."""

    def export(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # for each process
    minutes: float = math.inf  # the rate falls to its end at whichever limit comes first
    seed: int = 0
    keep: float = 0.0  # the starting weights' share in the result, which limits forgetting (Wortsman et al., 2022)
    warm_up_steps: int = 100
    gradient_limit: float = 5.0
    validations: int = 10
    validation_samples: int = 512
    seconds_between_saves: float = 60.0


@dataclass(frozen=True)
class Worker:
    device: torch.device
    rank: int = 0
    count: int = 1

    def mean(self, values: Tensor) -> Tensor:
        if self.count > 1:
            distributed.all_reduce(values)
        return values / self.count

    def wait_for_others(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def joined_worker() -> Iterator[Worker]:
    """This process's place among those that torchrun started, if it did."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if "WORLD_SIZE" not in os.environ:
        yield Worker(device)
        return
    # The others wait while the first cuts the data, which can take hours.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=1))
    try:
        yield Worker(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def train(
    task: Task,
    schedule: Schedule,
    folder: Path,
    worker: Worker,
    advance: Callable[[float], None] = lambda share_done: None,
    report: Callable[[str], None] = lambda line: None,
) -> None:
    """Trains, or carries on from the checkpoint in `folder`, then writes the weights and their export there."""
    start = [weight.detach().clone() for weight in task.network.parameters()]
    optimiser = task.optimiser()
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    checkpoint = folder / "checkpoint.safetensors"
    progress = load_checkpoint(checkpoint, task.network, optimiser) if checkpoint.exists() else Progress()
    began, saved_at = time.monotonic() - progress.seconds, progress.seconds
    recent: list[dict[str, float]] = []

    def share_done() -> float:
        by_steps = progress.step / schedule.steps if schedule.steps else 1
        return min(max(by_steps, progress.seconds / 60 / schedule.minutes), 1)

    def log() -> None:
        row = {"step": progress.step, "seconds": progress.seconds} | _average(recent)
        progress.curves.append(row | {f"held_out_{name}": value for name, value in _validate(task, schedule).items()})
        report("  ".join(f"{name} {value:.5g}" for name, value in progress.curves[-1].items()))
        _write_curves(folder / "curves.csv", progress.curves)
        recent.clear()

    if not progress.curves and worker.rank == 0:
        log()
    while (done := share_done()) < 1:
        factor = min((progress.step + 1) / schedule.warm_up_steps, 1) * (0.505 + 0.495 * math.cos(math.pi * done))
        for group, rate in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = rate * factor
        # Seeded by step, so that a resumed run draws the batches that an unbroken one would.
        torch.manual_seed(hash((schedule.seed, progress.step, worker.rank)))
        recent.append(_step(task, optimiser, schedule, worker))
        progress.step += 1
        # All processes read one clock, so that they stop at the same step.
        progress.seconds = float(worker.mean(torch.tensor(time.monotonic() - began, device=worker.device)))
        if worker.rank > 0:
            continue
        advance(share_done())
        due = int(share_done() * schedule.validations) > int(done * schedule.validations)
        if due:
            log()
        if due or progress.seconds - saved_at > schedule.seconds_between_saves:
            save_checkpoint(checkpoint, task.network, optimiser, progress)
            saved_at = progress.seconds
    if worker.rank == 0:
        for weight, initial in zip(task.network.parameters(), start, strict=True):
            weight.detach().lerp_(initial, schedule.keep)
        save_weights(folder / "weights.safetensors", task.network.eval())
        task.export(folder)
        report(f"Wrote the weights and curves.csv to {folder}")


def _step(task: Task, optimiser: torch.optim.Optimizer, schedule: Schedule, worker: Worker) -> dict[str, float]:
    task.network.train()
    optimiser.zero_grad()
    measures = task.measure(schedule.batch_size, held_out=False)
    measures["loss"].backward()
    if worker.count > 1:
        gradients = [weight.grad for weight in task.network.parameters() if weight.grad is not None]
        shared = worker.mean(torch.cat([gradient.flatten() for gradient in gradients]))
        for gradient, part in zip(gradients, shared.split([gradient.numel() for gradient in gradients]), strict=True):
            gradient.copy_(part.view(gradient.shape))
    if not nn.utils.clip_grad_norm_(task.network.parameters(), schedule.gradient_limit).isfinite():
        raise FollowspotError("training diverged: the gradient is not finite; try a lower --rate")
    optimiser.step()
    return {name: value.item() for name, value in measures.items()}


@torch.no_grad()
def _validate(task: Task, schedule: Schedule) -> dict[str, float]:
    task.network.eval()
    torch.manual_seed(0)  # the same samples every time
    size = min(schedule.validation_samples, 32)
    batches = (task.measure(size, held_out=True) for _ in range(schedule.validation_samples // size))
    return _average([{name: value.item() for name, value in measures.items()} for measures in batches])


def _average(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: sum(row[name] for row in rows) / len(rows) for name in (rows[0] if rows else ())}


def _write_curves(path: Path, rows: list[dict[str, float]]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[-1]))
        writer.writeheader()
        writer.writerows({name: round(value, 4) for name, value in row.items()} for row in rows)
