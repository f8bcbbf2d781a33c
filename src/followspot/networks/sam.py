"""SAM 2.1 (Ravi et al., 2024), which outlines what is pointed at and follows it through frames.

Places are shares of the picture's sides, and masks are logits on a square grid that is stretched over the picture.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate
from transformers import Sam2VideoModel

from followspot.crops import Pixels
from followspot.networks.hub_models import load_model, model_input

SAM = "facebook/sam2.1-hiera-tiny"
_POINT, _BOX_CORNERS = (1, -1), (2, 3)  # its labels for a pair of points; -1 is padding
_POINTERS = 16  # frames that each leave a short summary of the thing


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
        self._recent = recent

    def outline(self, image: Pixels, boxes: np.ndarray) -> Masks:
        return self.readings(self.features(image), boxes)

    @torch.inference_mode()
    def features(self, image: Pixels) -> list[Tensor]:
        """Most of the work, which any number of `readings` can share."""
        (*fine, coarse), _ = next(self._pyramids([image]))
        return self._as_maps([*fine, coarse + self._model.no_memory_embedding])

    @torch.inference_mode()
    def readings(self, features: list[Tensor], boxes: np.ndarray) -> Masks:
        """Three, such as a part, a thing and a group, of each box [count, 4]. One of no size is a point."""
        logits, quality, _, presence = self._decode(features, *self._prompts(boxes))
        return Masks(logits[0].float(), quality[0].float(), presence[0].float().expand(-1, 3))

    @torch.inference_mode()
    def follow(self, images: list[Pixels], first: Tensor) -> Iterator[Masks]:
        """For each image, the masks of the things that have these masks in the first.

        The model's own loop takes one thing at a time, which leaves a GPU idle. This one takes them all at once.
        """
        model = self._model
        memories: list[tuple[Tensor, Tensor]] = []
        pointers: list[Tensor] = []
        no_point = first.new_zeros(len(first), 1, 1, 2), first.new_full((len(first), 1, 1), -1, dtype=torch.long)
        things = torch.arange(len(first), device=first.device)
        for levels, places in self._pyramids(images):
            *fine, coarse = (level.expand(-1, len(first), -1) for level in levels)
            if memories:
                tokens, stamps, count = self._remembered(memories, pointers)
                informed, given = model.memory_attention(coarse, tokens, places, stamps, count)[0].transpose(0, 1), None
            else:
                informed, given = coarse, model.mask_downsample((self._enlarged(first) > 0).to(model.dtype))
            logits, quality, summaries, presence = self._decode(self._as_maps([*fine, informed]), *no_point, given)
            best, presence = (things, 0, quality[:, 0].argmax(1)), presence.view(-1, 1)
            pointers.append(model.object_pointer_proj(summaries[best]).where(presence > 0, model.no_object_pointer))
            found = Masks(logits[best].where(presence[..., None] > 0, -1024), quality[best], presence[:, 0])
            if not memories:
                found = Masks(first, first.new_ones(len(first)), first.new_full((len(first),), 10))
            masks, presence = self._enlarged(found.logits), found.presence.view(-1, 1, 1)
            memories.append(model._encode_new_memory(coarse, masks, presence, not memories))
            yield Masks(*(part.float() for part in found))

    def _decode(self, maps: list[Tensor], points: Tensor, labels: Tensor, masks: Tensor | None = None) -> Any:
        """Logits, quality, summaries and presence."""
        model, (*fine, coarse) = self._model, maps
        sparse, dense = model.prompt_encoder(points, labels, None, masks)
        return model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=model.get_image_wide_positional_embeddings().expand_as(coarse),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=fine,
        )

    def _enlarged(self, logits: Tensor) -> Tensor:
        return interpolate(logits[:, None].float(), self.side, mode="bilinear").to(self._model.dtype)

    def _pyramids(self, images: list[Pixels]) -> Iterator[tuple[list[Tensor], Tensor]]:
        """Each image's features at three strides, as [cells, 1, channels], and the coarsest cells' places."""
        size = len(images) if self._model.device.type == "cuda" else 1
        for start in range(0, len(images), size):
            batch = torch.cat([self._input(image) for image in images[start : start + size]])
            seen = self._model.get_image_features(batch, return_dict=True)
            for levels in zip(*(level.split(1, 1) for level in seen.fpn_hidden_states), strict=True):
                yield list(levels), seen.fpn_position_encoding[-1][:, :1]

    def _as_maps(self, levels: list[Tensor]) -> list[Tensor]:
        sizes = self._model.backbone_feature_sizes
        return [level.permute(1, 2, 0).unflatten(2, size) for level, size in zip(levels, sizes, strict=True)]

    def _remembered(self, memories: list[tuple[Tensor, Tensor]], pointers: list[Tensor]) -> tuple[Tensor, Tensor, int]:
        """Tokens for the first frame and the last few, their places and ages, and how many of them are pointers."""
        model, now = self._model, len(memories)
        ages = [now, *range(1, min(_POINTERS, now))]
        tokens, times = model._process_object_pointers(
            ages, [pointers[-age] for age in ages], _POINTERS, *pointers[0].shape, model.device
        )
        stamps = model.memory_temporal_positional_encoding
        kept = [(memories[0], stamps[-1]), *zip(memories[:0:-1], stamps[: self._recent], strict=False)]
        return (
            torch.cat([*(memory for (memory, _), _ in kept), tokens]).to(model.dtype),
            torch.cat([*(places + stamp for (_, places), stamp in kept), times]).to(model.dtype),
            len(tokens),
        )

    def _input(self, image: Pixels) -> Tensor:
        return model_input(self._model, image, self.side, self.side)

    def _prompts(self, boxes: np.ndarray) -> tuple[Tensor, Tensor]:
        corners = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1) * self.side
        labels = np.where(boxes[:, 2:] > 0, _BOX_CORNERS, _POINT)
        device = self._model.device
        return torch.tensor(corners[None], dtype=torch.float32, device=device), torch.tensor(
            labels[None], device=device
        )
