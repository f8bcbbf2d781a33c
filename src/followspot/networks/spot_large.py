"""The network of `spot-large`: ten layers of DINOv2-small (Oquab et al., 2023) behind `SpotNet`'s interface.

The first six see each crop alone and stay as published. The last four also attend to the remembered frames.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, pad, pixel_shuffle

from followspot.networks.layers import conv_norm, inverted_bottleneck
from followspot.networks.mobilenet import IMAGENET_MEAN, PIXEL_CENTRE, PIXEL_SCALE
from followspot.networks.spot import SIGNAL_WIDTH, Features, TrackingNet, offsets

PRETRAINED = "facebook/dinov2-small"
WIDTH, HEADS, ALONE, JOINT, FINE = 384, 6, 6, 4, 64


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.query, self.key_value = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
        self.merge, self.widen = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.scale1, self.scale2 = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.ones(WIDTH))

    def forward(self, x: Tensor, remembered: Tensor | None = None) -> Tensor:
        normed = self.norm1(x)
        pairs = self.key_value(normed) if remembered is None else torch.cat([self.key_value(normed), remembered], 1)
        query, keys, values = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (self.query(normed), *pairs.split(WIDTH, 2))
        )
        # At this size, plain products are three times as fast on a CPU as PyTorch's fused attention.
        read = (query * (WIDTH // HEADS) ** -0.5 @ keys.transpose(-1, -2)).softmax(-1) @ values
        x = x + self.scale1 * self.merge(read.transpose(1, 2).flatten(2))
        return x + self.scale2 * self.narrow(gelu(self.widen(self.norm2(x))))


class Encoder(nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.embed = nn.Conv2d(3, WIDTH, 16, 16)
        self.places = nn.Parameter(torch.zeros(1, 1 + side**2, WIDTH))  # the first is the class token
        self.layers = nn.ModuleList(Layer() for _ in range(ALONE))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch's token after the first layer, which still knows where edges are, and after the last."""
        first, *others = self.layers
        x = early = first(pad(self.embed(image).flatten(2).transpose(-1, -2), (0, 0, 1, 0)) + self.places)
        for layer in others:
            x = layer(x)
        return early[:, 1:], x[:, 1:]


class LargeNet(TrackingNet):
    def __init__(self, crop_size: int) -> None:
        super().__init__(crop_size)
        self.side = crop_size // 16
        self.published = Encoder(self.side).requires_grad_(False)
        self.layers = nn.ModuleList(Layer() for _ in range(JOINT))
        self.to_fine, self.to_cells, self.to_signal = (
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * width)) for width in (FINE, FINE, SIGNAL_WIDTH)
        )
        self.edges = nn.Sequential(conv_norm(3, 16, 5, 4, relu=True), conv_norm(16, FINE, 3, 2))
        self.signal_norm = nn.BatchNorm2d(SIGNAL_WIDTH)
        self.mark = nn.Sequential(nn.Linear(6, 64), nn.ReLU())
        self.marks = nn.ModuleList(nn.Linear(64, 2 * WIDTH) for _ in range(JOINT))
        self.response8 = conv_norm(2, FINE, 3)
        self.refine = nn.Sequential(*(inverted_bottleneck(FINE, 2 * FINE, FINE, size) for size in (5, 5, 3)), nn.ReLU())

    def features(self, image: Tensor) -> Features:
        early, late = self.published(image)
        fine = self._finer(self.to_fine(early)) + self.edges(image)
        return Features(fine, self._as_map(late), self.signal_norm(self._finer(self.to_signal(late))))

    def tokens(self, coarse: Tensor, box: Tensor, is_first: Tensor) -> Tensor:
        offset = offsets(self.cells16, box)
        inside = ((0.5 - offset.abs().amax(1, keepdim=True)) * 12).sigmoid()
        near = (-offset.square().sum(1, keepdim=True)).clamp(min=-30).exp()
        to_edges = ((0.5 - offset.abs()) * 4).tanh() * near
        facts = torch.cat([inside, 2 * offset * near, to_edges, is_first.view(-1, 1, 1, 1).expand_as(inside)], 1)
        x, mark = coarse.flatten(2).transpose(-1, -2), self.mark(2 * facts.flatten(2).transpose(-1, -2))
        pairs = (
            layer.get_submodule("key_value")(layer.get_submodule("norm1")(x)) + own(mark)
            for layer, own in zip(self.layers, self.marks, strict=True)
        )
        return torch.stack(list(pairs), 1).transpose(-1, -2)

    def predict(self, features: Features, response: Tensor, tokens: Tensor) -> Tensor:
        x = features.coarse.flatten(2).transpose(-1, -2)
        for layer, remembered in zip(self.layers, tokens.transpose(-1, -2).unbind(1), strict=True):
            x = layer(x, remembered)
        return self.out(self.refine(features.fine + self._finer(self.to_cells(x)) + self.response8(response)))

    def _as_map(self, tokens: Tensor) -> Tensor:
        return tokens.transpose(-1, -2).unflatten(2, (self.side, self.side))

    def _finer(self, tokens: Tensor) -> Tensor:
        return pixel_shuffle(self._as_map(tokens), 2)

    def load_dinov2(self, weights: dict[str, Tensor]) -> None:
        # The 16-pixel kernel that answers an enlarged patch as the 14-pixel one answers the patch (Beyer et al., 2023).
        enlarge = interpolate(torch.eye(196).view(196, 1, 14, 14), 16, mode="bilinear").view(196, 256)
        kernel, bias = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
        grid = weights["embeddings.position_embeddings"]
        places = (
            interpolate(grid[:, 1:].transpose(-1, -2).unflatten(2, (37, 37)), self.side, mode="bicubic")
            .flatten(2)
            .transpose(-1, -2)
        )
        state = {
            "published.embed.weight": (kernel.flatten(2) @ torch.linalg.pinv(enlarge).T).unflatten(2, (16, 16)),
            "published.embed.bias": bias
            + kernel.sum((2, 3)) @ (PIXEL_CENTRE - torch.tensor(IMAGENET_MEAN)) / PIXEL_SCALE,
            "published.places": torch.cat([grid[:, :1] + weights["embeddings.cls_token"], places], 1),
        }
        for number in range(ALONE + JOINT):
            layer = f"published.layers.{number}" if number < ALONE else f"layers.{number - ALONE}"
            for ours, theirs in _NAMES.items():
                state[f"{layer}.{ours}"] = torch.cat([weights[f"encoder.layer.{number}.{name}"] for name in theirs])
        self.load_state_dict(self.state_dict() | state)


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
