"""Muon (Jordan et al., 2024), which needs fewer samples than AdamW. PyTorch's own takes no convolutions."""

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
            for weight in group["params"]:
                if is_matrix(weight) and weight.grad is not None:
                    state = self.state[weight]
                    if not state:
                        state |= {"step": weight.new_zeros(()), "momentum": torch.zeros_like(weight)}
                    direction = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                    change = _orthogonal(direction.flatten(1)).reshape(weight.shape)
                    weight -= group["lr"] * (change + group["weight_decay"] * weight)
                    weight.grad = None
        super().step()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = (matrix / matrix.norm().clamp(min=1e-12)).to(fastest_float(matrix.device))
    for _ in range(5):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float() * (ADAM_SIZE * x.shape[1] ** 0.5)
