"""Muon (Jordan et al., 2024), which needs fewer samples than AdamW. PyTorch's own takes no convolutions."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from followspot.networks.pretrained import fastest_float

MOMENTUM = 0.92
ADAM_SIZE = 0.2  # the typical size of an entry of AdamW's step, so that one rate serves both


def is_matrix(weight: Tensor) -> bool:
    """Dense layers and convolutions that mix many channels."""
    return weight.ndim in (2, 4) and min(weight.shape[:2]) >= 16


class Muon(torch.optim.AdamW):
    """A matrix steps along the orthogonal factor of its momentum. Other weights are left to AdamW."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)  # a GPU takes as long for one small matrix as for many
            for weight in group["params"]:
                if is_matrix(weight) and weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for weights in by_shape.values():
                self._step_matrices(weights, group["lr"], group["weight_decay"])
        super().step()

    def _step_matrices(self, weights: list[Any], rate: float | Tensor, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight] = {"step": weight.new_zeros(()), "momentum": torch.zeros_like(weight)}
        gradients, momenta = [each.grad for each in weights], [self.state[each]["momentum"] for each in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        directions = torch.stack(gradients).lerp(torch.stack(momenta), MOMENTUM)
        changes = _orthogonal(directions.flatten(2)).reshape(directions.shape)
        torch._foreach_sub_(weights, (rate * (changes + decay * torch.stack(weights))).unbind())
        for weight in weights:
            weight.grad = None


def _orthogonal(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    x = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)).to(fastest_float(matrices.device))
    for _ in range(5):
        square = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float() * (ADAM_SIZE * x.shape[2] ** 0.5)
