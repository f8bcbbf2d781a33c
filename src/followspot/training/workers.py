"""This process's place among those that torchrun started, if it did."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch

# Its default arguments capture the process group. Imported later, by the optimiser, it would keep the group's threads
# alive until the interpreter ends, where they can abort a finished run.
import torch.distributed.nn
from torch import distributed

from followspot.networks.pretrained import best_device


@dataclass(frozen=True)
class Worker:
    device: torch.device
    rank: int = 0
    count: int = 1

    def agreed(self, value: float) -> float:
        """The first process's value."""
        if self.count == 1:
            return value
        distributed.broadcast(shared := torch.tensor(value, device=self.device), 0)
        return float(shared)


@contextmanager
def joined_worker() -> Iterator[Worker]:
    device = best_device()
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    if "WORLD_SIZE" not in os.environ:
        yield Worker(device)
        return
    # The others wait while the first stores the data, which can take hours.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=1))
    try:
        yield Worker(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
