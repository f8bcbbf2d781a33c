"""Earlier states of the dense layers, which have not learned whatever now covers the target."""

from copy import deepcopy

import torch
from torch import Tensor, nn


class Caches:
    def __init__(self, size: int) -> None:
        self._size = size
        self.models: list[nn.Module] = []  # the newest comes last
        self._views: list[Tensor] = []

    def refresh(self, model: nn.Module, view: Tensor) -> None:
        """Takes a copy, with the target's features. When full, the older copy most like another in its view goes."""
        if not self._size:
            return
        self.models.append(deepcopy(model))
        self._views.append(nn.functional.normalize(view.flatten(), dim=0))
        if len(self.models) > self._size:
            views = torch.stack(self._views)
            surplus = int((views @ views.T).fill_diagonal_(-1)[:-1].amax(1).argmax())
            del self.models[surplus], self._views[surplus]

    def agree(self, view: Tensor, least_score: float) -> bool:
        return not self.models or any(model(view) > least_score for model in reversed(self.models))
