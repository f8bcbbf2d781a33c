"""One step of training, and what a model must bring to it."""

from abc import ABC, abstractmethod
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from followspot.datasets import Sequence
from followspot.training.workers import Worker

Measures = dict[str, Tensor]  # "loss" is what training lowers; the others are only logged
GRADIENT_LIMIT = 5.0
_BEFORE_CAPTURE = 3  # steps, in which the compiler runs and the optimiser makes its state


class Task(nn.Module, ABC):
    network: nn.Module
    can_be_captured = False  # true if no shape depends on chance and nothing leaves the device

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer: ...

    @abstractmethod
    def forward(self, batch_size: int, held_out: bool) -> Measures:
        """Draws a batch with PyTorch's global generator, and runs the network on it."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Writes `weights.safetensors`, and whatever else the tracker loads."""

    def calibrate(self, sequences: list[Sequence], folder: Path) -> None:
        """Fits whatever in the tracker depends on the weights that were exported to `folder`."""

    def compile_parts(self) -> None:
        """Hands the slow parts to `torch.compile`."""

    def validate(self) -> dict[str, float]:
        """Scores from tracking held-out clips. The checkpoint with the highest `auc` is the run's result."""
        return {}


class Step:
    """On one GPU it is captured as a CUDA graph, since launching its many small kernels takes longer than they run."""

    def __init__(self, task: Task, optimiser: torch.optim.Optimizer, batch_size: int, worker: Worker) -> None:
        self._task, self._optimiser, self._batch_size = task, optimiser, batch_size
        self._measure = DistributedDataParallel(task, broadcast_buffers=False) if worker.count > 1 else task
        self._peak_rates = [group["lr"] for group in optimiser.param_groups]
        self._captures = worker.device.type == "cuda" and worker.count == 1 and task.can_be_captured
        self._graph: torch.cuda.CUDAGraph | None = None
        self._taken = 0
        if self._captures:
            self._stream = torch.cuda.Stream()
            for group in optimiser.param_groups:
                group |= {"lr": torch.zeros((), device=worker.device), "capturable": True}

    def __call__(self, rate_share: float) -> dict[str, float]:
        for group, peak in zip(self._optimiser.param_groups, self._peak_rates, strict=True):
            if self._captures:
                group["lr"].fill_(peak * rate_share)
            else:
                group["lr"] = peak * rate_share
        self._task.train()
        measures = self._replay() if self._captures else self._run()
        return dict(zip(measures, torch.stack(list(measures.values())).tolist(), strict=True))

    def _run(self) -> Measures:
        self._optimiser.zero_grad()
        measures = self._measure(self._batch_size, False)
        measures["loss"].backward()
        gradient = nn.utils.clip_grad_norm_(self._task.parameters(), GRADIENT_LIMIT)
        self._optimiser.step()
        return {name: value.detach().float() for name, value in measures.items()} | {"gradient": gradient}

    def _replay(self) -> Measures:
        self._taken += 1
        if self._taken <= _BEFORE_CAPTURE:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._measures = self._run()
            torch.cuda.current_stream().wait_stream(self._stream)
            return self._measures
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._measures = self._run()
        self._graph.replay()
        return self._measures
