"""DETR (Carion et al., 2020), which finds everyday objects in a picture."""

from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import DetrForObjectDetection, ResNetConfig

from followspot.crops import Pixels
from followspot.networks.hub_models import load_model, model_input

DETR = "facebook/detr-resnet-50"
# Its backbone is stored for timm, which needs torchvision. These make it the same ResNet in `transformers`' own names.
_RENAMES = {
    r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
    r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    **{rf"\.layer{n + 1}\.": f".encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
}


class Detection(NamedTuple):
    box: np.ndarray  # x, y, w, h, in shares of the picture's sides
    label: str


class Detector:
    def __init__(self, name: str, device: torch.device, side: int) -> None:
        def use_own_resnet(config: Any) -> None:
            config.backbone_config = ResNetConfig()

        self._model, self._side = load_model(DetrForObjectDetection, name, device, use_own_resnet, _RENAMES), side

    @torch.inference_mode()
    def detect(self, image: Pixels, least_score: float = 0.7) -> list[Detection]:
        scale = self._side / (image.shape[0] * image.shape[1]) ** 0.5
        height, width = (max(round(length * scale), 32) for length in image.shape[:2])
        found = self._model(pixel_values=model_input(self._model, image, height, width))
        scores, labels = found.logits[0].float().softmax(-1)[:, :-1].max(-1)
        boxes = found.pred_boxes[0].float().cpu().numpy()
        boxes[:, :2] -= boxes[:, 2:] / 2
        names = self._model.config.id2label
        return [Detection(boxes[i], names[int(labels[i])]) for i in (scores > least_score).nonzero()[:, 0].tolist()]
