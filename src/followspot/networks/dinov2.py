"""The layers of DINOv2-small (Oquab et al., 2023), with patches of 16 pixels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, linear, pad, scaled_dot_product_attention

from followspot.networks.mobilenet import IMAGENET_MEAN, PIXEL_CENTRE, PIXEL_SCALE

PRETRAINED = "facebook/dinov2-small"
WIDTH, HEADS = 384, 6


class CorrectedLinear(nn.Linear):
    """Its matrix is fixed, and a product of two thin ones is added to it."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__(inputs, outputs)
        self.weight.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight + self.up @ self.down, self.bias)


class Layer(nn.Module):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.query, self.key_value, self.merge, self.widen, self.narrow = (
            CorrectedLinear(inputs * WIDTH, outputs * WIDTH, rank)
            if rank
            else nn.Linear(inputs * WIDTH, outputs * WIDTH)
            for inputs, outputs in ((1, 1), (1, 2), (1, 1), (1, 4), (4, 1))
        )
        self.scale1, self.scale2 = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.ones(WIDTH))

    def forward(self, x: Tensor, remembered: Tensor | None = None) -> Tensor:
        normed = self.norm1(x)
        pairs = self.key_value(normed) if remembered is None else torch.cat([self.key_value(normed), remembered], 1)
        query, keys, values = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (self.query(normed), *pairs.split(WIDTH, 2))
        )
        if x.is_cuda:
            read = scaled_dot_product_attention(query, keys, values)
        else:  # at this size, plain products are three times as fast on a CPU
            read = (query * (WIDTH // HEADS) ** -0.5 @ keys.transpose(-1, -2)).softmax(-1) @ values
        x = x + self.scale1 * self.merge(read.transpose(1, 2).flatten(2))
        return x + self.scale2 * self.narrow(gelu(self.widen(self.norm2(x))))

    def load_published(self, weights: dict[str, Tensor], number: int) -> None:
        state = {
            ours: torch.cat([weights[f"encoder.layer.{number}.{name}"] for name in theirs])
            for ours, theirs in _NAMES.items()
        }
        self.load_state_dict(self.state_dict() | state)


class Encoder(nn.Module):
    """The first `depth` layers, for a crop that is `side` patches wide."""

    def __init__(self, side: int, depth: int, rank: int) -> None:
        super().__init__()
        self.side = side
        self.embed = nn.Conv2d(3, WIDTH, 16, 16).requires_grad_(False)
        self.places = nn.Parameter(torch.zeros(1, 1 + side**2, WIDTH), False)  # the first is the class token
        self.layers = nn.ModuleList(Layer(rank) for _ in range(depth))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch's token after the first layer, which still knows where edges are, and after the last."""
        first, *others = self.layers
        x = early = first(pad(self.embed(image).flatten(2).transpose(-1, -2), (0, 0, 1, 0)) + self.places)
        for layer in others:
            x = layer(x)
        return early[:, 1:], x[:, 1:]

    def load_published(self, weights: dict[str, Tensor]) -> None:
        # The 16-pixel kernel that answers an enlarged patch as the 14-pixel one answers the patch (Beyer et al., 2023).
        enlarge = interpolate(torch.eye(196).view(196, 1, 14, 14), 16, mode="bilinear").view(196, 256)
        kernel, bias = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
        grid = weights["embeddings.position_embeddings"]
        places = interpolate(grid[:, 1:].mT.unflatten(2, (37, 37)), self.side, mode="bicubic").flatten(2).mT
        state = {
            "embed.weight": (kernel.flatten(2) @ torch.linalg.pinv(enlarge).T).unflatten(2, (16, 16)),
            "embed.bias": bias + kernel.sum((2, 3)) @ (PIXEL_CENTRE - torch.tensor(IMAGENET_MEAN)) / PIXEL_SCALE,
            "places": torch.cat([grid[:, :1] + weights["embeddings.cls_token"], places], 1),
        }
        self.load_state_dict(self.state_dict() | state)
        for number, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            layer.load_published(weights, number)


_NAMES = {f"scale{n}": [f"layer_scale{n}.lambda1"] for n in (1, 2)} | {
    f"{ours}.{part}": [f"{name}.{part}" for name in theirs]
    for part in ("weight", "bias")
    for ours, theirs in {
        "norm1": ["norm1"],
        "norm2": ["norm2"],
        "query": ["attention.attention.query"],
        "key_value": ["attention.attention.key", "attention.attention.value"],
        "merge": ["attention.output.dense"],
        "widen": ["mlp.fc1"],
        "narrow": ["mlp.fc2"],
    }.items()
}
