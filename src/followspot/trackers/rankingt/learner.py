"""The dense layers as they learn one target, and the samples that they learn from."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from followspot.networks.losses import WEIGHT_DECAY, rankingt_loss
from followspot.trackers.rankingt.settings import Settings

_FIRST_NEGATIVES_SHARE = 0.1


class Memory:
    """The first frame's rows for good, and the latest `capacity` others, which is a whole number of lessons."""

    def __init__(self, first: Tensor, capacity: int) -> None:
        self._rows = first.new_zeros(len(first) + capacity, *first.shape[1:], dtype=torch.float16)
        self._rows[: len(first)] = first
        self._first, self._capacity, self._added = len(first), capacity, 0

    def __getitem__(self, numbers: np.ndarray) -> Tensor:
        return self._rows.index_select(0, torch.from_numpy(numbers).to(self._rows.device)).float()

    def add(self, rows: Tensor) -> None:
        start = self._first + self._added % max(self._capacity, 1)
        self._rows[start : start + len(rows)] = rows
        self._added += len(rows)

    def draw(self, count: int, first_share: float, random: Generator) -> np.ndarray:
        """Row numbers. The later a row came, the likelier it is."""
        firsts = random.integers(max(self._first, 1), size=count)
        if not self._added:
            return firsts
        ages = (min(self._added, self._capacity) * random.random(count) ** 2).astype(int)
        later = self._first + (self._added - 1 - ages) % self._capacity
        return np.where(random.random(count) < first_share, firsts, later)


class Learner:
    """Takes a lesson as the features of its boxes, and its pairs' gaps."""

    def __init__(self, head: nn.Module, features: Tensor, gaps: Tensor, settings: Settings, random: Generator) -> None:
        self._settings, self._random = settings, random
        self.model = deepcopy(head)
        self._shrink_and_perturb()
        dense, branch, _ = self.model.children()
        branch_rate = settings.rate * settings.branch_rate_factor
        groups: list[dict[str, Any]] = [
            {"params": dense.parameters()},
            {"params": branch.parameters(), "lr": branch_rate},
        ]
        self._optimiser = torch.optim.SGD(groups, settings.rate, settings.momentum, weight_decay=WEIGHT_DECAY)

        long, short, lesson = settings.long_memory, settings.short_memory, settings.lesson
        capacities = (long * lesson.positives, short * lesson.negatives, *[long * lesson.pairs] * 3)
        self._memories = list(map(Memory, (*features.split(settings.first_lesson.parts), gaps), capacities))
        for _ in range(settings.first_steps):
            self._step(self._hard_negatives(batches=1))

    def learn(self, features: Tensor, gaps: Tensor) -> None:
        settings = self._settings
        for memory, rows in zip(self._memories, (*features.split(settings.lesson.parts), gaps), strict=True):
            memory.add(rows)
        hard = self._hard_negatives(batches=2)
        for _ in range(settings.steps):
            if self._step(self._random.permutation(hard)[: settings.batch.negatives]) <= settings.good_enough:
                break

    def _shrink_and_perturb(self) -> None:
        """Layers that meet the hinges' margins from the start would learn little of this target."""
        for layer in self.model.modules():
            if isinstance(layer, nn.Linear):
                for weight in layer.parameters():
                    noise = self._random.uniform(-1, 1, weight.shape) / layer.in_features**0.5
                    weight.mul_(self._settings.pretrained_share).add_(torch.from_numpy(noise).to(weight))
                    weight.requires_grad_()

    def _hard_negatives(self, batches: int) -> np.ndarray:
        negatives = self._memories[1]
        drawn = negatives.draw(self._settings.negatives_mined, _FIRST_NEGATIVES_SHARE, self._random)
        return drawn[self.model(negatives[drawn]).topk(batches * self._settings.batch.negatives).indices.cpu().numpy()]

    def _step(self, hard: np.ndarray) -> float:
        settings, batch = self._settings, self._settings.batch
        positives, negatives, better, worse, gaps = self._memories
        chosen = positives.draw(batch.positives, settings.first_share, self._random)
        pairs = gaps.draw(batch.pairs, settings.first_share, self._random)
        features = torch.cat([positives[chosen], negatives[hard], better[pairs], worse[pairs]])
        with torch.enable_grad():
            loss = rankingt_loss(self.model(features).split(batch.parts), gaps[pairs])
            loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), settings.gradient_limit)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return loss.item()
