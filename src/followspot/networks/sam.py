"""SAM 2.1 (Ravi et al., 2024), which outlines what is pointed at and follows it through frames.

Places are shares of the picture's sides, and masks are logits on a square grid that is stretched over the picture.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate
from transformers import Sam2VideoInferenceSession, Sam2VideoModel

from followspot.crops import Pixels
from followspot.networks.hub_models import load_model, model_input

SAM = "facebook/sam2.1-hiera-tiny"
_POINT, _BOX_CORNERS = (1, -1), (2, 3)  # its labels for a pair of points; -1 is padding


class Masks(NamedTuple):
    logits: Tensor  # [..., grid, grid]
    quality: Tensor  # [...]: the IoU that the model expects
    presence: Tensor  # [...]: a logit


class Sam:
    """It runs at `side` pixels, a multiple of 32, in place of 1024, and remembers `recent` frames in place of 6."""

    def __init__(self, name: str, device: torch.device, side: int, recent: int = 2) -> None:
        def shrink(config: Any) -> None:
            config.image_size = config.prompt_encoder_config.image_size = side
            config.memory_attention_rope_feat_sizes = [side // 16] * 2
            config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]

        self._model, self.side = load_model(Sam2VideoModel, name, device, shrink), side
        self._model.num_maskmem = recent + 1

    def outline(self, image: Pixels, boxes: np.ndarray) -> Masks:
        return self.readings(self.features(image), boxes)

    @torch.inference_mode()
    def features(self, image: Pixels) -> list[Tensor]:
        """Most of the work, which any number of `readings` can share."""
        model = self._model
        levels = model.get_image_features(self._input(image), return_dict=True).fpn_hidden_states
        return [
            level.permute(1, 2, 0).unflatten(2, size)
            for level, size in zip(
                [*levels[:2], levels[2] + model.no_memory_embedding], model.backbone_feature_sizes, strict=True
            )
        ]

    @torch.inference_mode()
    def readings(self, features: list[Tensor], boxes: np.ndarray) -> Masks:
        """Three, such as a part, a thing and a group, of each box [count, 4]. One of no size is a point."""
        model, (*fine, coarse) = self._model, features
        sparse, dense = model.prompt_encoder(*self._prompts(boxes), None, None)
        logits, quality, _, presence = model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=model.get_image_wide_positional_embeddings(),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=fine,
        )
        return Masks(logits[0].float(), quality[0].float(), presence[0].float().expand(-1, 3))

    def follow(self, images: Iterable[Pixels], first: Tensor) -> Iterator[Masks]:
        """For each image, the masks of the things that have these masks in the first."""
        model = self._model
        where = dict.fromkeys(("inference_device", "inference_state_device", "video_storage_device"), model.device)
        session = Sam2VideoInferenceSession(dtype=model.dtype, **where)
        masks = interpolate(first[None], self.side, mode="bilinear")[0] > 0
        for number, mask in enumerate(masks):
            session.add_mask_inputs(session.obj_id_to_idx(number), 0, mask[None, None])
        session.obj_with_new_inputs = list(range(len(masks)))
        qualities: list[Tensor] = []  # the model keeps these to itself
        with model.mask_decoder.register_forward_hook(lambda _, __, outputs: qualities.append(outputs[1].max())):
            for image in images:
                qualities.clear()
                found = model(session, frame=self._input(image))
                quality, presence = torch.stack(qualities).float(), found.object_score_logits.flatten().float()
                yield Masks(found.pred_masks[:, 0].float(), quality, presence)

    def _input(self, image: Pixels) -> Tensor:
        return model_input(self._model, image, self.side, self.side)

    def _prompts(self, boxes: np.ndarray) -> tuple[Tensor, Tensor]:
        corners = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1) * self.side
        labels = np.where(boxes[:, 2:] > 0, _BOX_CORNERS, _POINT)
        device = self._model.device
        return torch.tensor(corners[None], dtype=torch.float32, device=device), torch.tensor(
            labels[None], device=device
        )
