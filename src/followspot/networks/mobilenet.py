"""MobileNetV4-conv-small (Qin et al., 2024), without its classifier."""

import torch
from torch import Tensor, nn

from followspot.networks.layers import conv_norm, inverted_bottleneck

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# One centre and scale for all three colours, so that the exported graph can take a crop's bytes as they are.
PIXEL_CENTRE, PIXEL_SCALE = 114, 58.0
IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_TIMM_ORDER = ("conv", "dw_start", "pw_exp", "dw_mid", "pw_proj")


def normalised(pixels: Tensor) -> Tensor:
    return (pixels.float() - PIXEL_CENTRE) / PIXEL_SCALE


class MobileNetV4(nn.Module):
    widths = (64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        self.to8 = nn.Sequential(
            conv_norm(3, 32, 3, 2, relu=True),
            conv_norm(32, 32, 3, 2, relu=True),
            conv_norm(32, 32, relu=True),
            conv_norm(32, 96, 3, 2, relu=True),
            conv_norm(96, 64, relu=True),
        )
        self.to16 = nn.Sequential(
            inverted_bottleneck(64, 192, 96, 5, 5, stride=2),
            *(inverted_bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
            inverted_bottleneck(96, 384, 96, 3, 0),
        )
        self.to32 = nn.Sequential(
            inverted_bottleneck(96, 576, 128, 3, 3, stride=2),
            inverted_bottleneck(128, 512, 128, 5, 5),
            *(
                inverted_bottleneck(128, wide, 128, 0, kernel)
                for wide, kernel in ((512, 5), (384, 5), (512, 3), (512, 3))
            ),
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features at strides 8, 16 and 32 of a `normalised` RGB image."""
        at8 = self.to8(image)
        at16 = self.to16(at8)
        return at8, at16, self.to32(at16)

    def load_timm(self, weights: dict[str, Tensor]) -> None:
        """Takes the tensors of `PRETRAINED`, whose layers come in the same order under other names."""

        def place(name: str) -> tuple[int, ...]:
            parts = name.split(".")
            return (int(parts[1]), int(parts[2]), _TIMM_ORDER.index(parts[3])) if parts[0] == "blocks" else (-1,)

        convolutions = [
            name.removesuffix(".weight")
            for name, tensor in weights.items()
            if tensor.ndim == 4 and not name.startswith(("conv_head", "blocks.4"))
        ]
        ours = [module for module in self.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)]
        for name, convolution, norm in zip(sorted(convolutions, key=place), ours[::2], ours[1::2], strict=True):
            prefix = name.removesuffix("conv").removesuffix("conv_stem")
            norm_name = prefix + ("bn" if f"{prefix}bn.weight" in weights else "bn1")
            convolution.load_state_dict({"weight": weights[f"{name}.weight"]})
            norm.load_state_dict({key: weights[f"{norm_name}.{key}"] for key in norm.state_dict()})
        self.absorb_imagenet_normalising()

    def absorb_imagenet_normalising(self) -> None:
        stem = self.to8[0].state_dict()
        mean, std = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        stem["1.running_mean"] -= (stem["0.weight"] * (PIXEL_CENTRE - mean) / std).sum((1, 2, 3))
        stem["0.weight"] *= PIXEL_SCALE / std
