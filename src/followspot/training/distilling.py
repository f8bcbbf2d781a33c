"""RankingT's starting convolutions, in closed form. VGG-M's weights are not to be had, so a ResNet stands in."""

import torch
from torch import Tensor, nn
from torch.nn.functional import unfold

from followspot.networks.rankingt import CropLayers, MobileNetLayers
from followspot.networks.resnet import ResNet18

RIDGE = 0.01  # in mean variances of the inputs
DEVIATION = 0.7  # of each layer's outputs, which suits the online learning rate
WHITENING = 0.25  # 0.5 would give every component the same variance


@torch.no_grad()
def keep_main_components(layers: MobileNetLayers, images: Tensor) -> None:
    """Sets the narrowing layer to the principal components of the backbone's features."""
    rows = torch.cat([layers.wide(batch).permute(0, 2, 3, 1).flatten(0, 2) for batch in images.split(16)])
    variances, directions = torch.linalg.eigh(rows.T.cov())
    weight = (directions * variances.clamp(min=1e-3) ** -WHITENING).T[-layers.CHANNELS :]
    weight = weight / (rows @ weight.T).var(0).mean().sqrt()
    layers.narrow.load_state_dict({"weight": weight[..., None, None], "bias": -weight @ rows.mean(0)})


@torch.no_grad()
def distil(teacher: ResNet18, layers: CropLayers, images: Tensor) -> None:
    """Fits each convolution in turn to the teacher's features of `normalised` images, at the same places."""
    # The student pads nothing, so the centres of its first cells lie 3, 13 and 37 pixels in.
    deeper = [teacher(batch[..., 5:, 5:]) for batch in images.split(16)]
    wanted = [
        [teacher.conv1(batch[..., 1:, 1:])[..., 1:, 1:] for batch in images[:16, None]],
        [at8[..., 1:, 1:] for at8, _ in deeper],
        [at16[..., 2:, 2:] for _, at16 in deeper],
    ]
    stages = list(layers.children())
    for depth, targets in zip((0, 3, 6), wanted, strict=True):
        earlier, convolution = nn.Sequential(*stages[:depth]), stages[depth]
        assert isinstance(convolution, nn.Conv2d)
        inputs = (earlier(batch) for batch in images.split(len(targets[0])))
        _fit(convolution, list(zip(inputs, targets, strict=False)))


def _fit(convolution: nn.Conv2d, examples: list[tuple[Tensor, Tensor]]) -> None:
    """The layer is wider than its targets, so it also gets their negatives, and its ReLU loses nothing."""
    (kernel, _), (stride, _) = convolution.kernel_size, convolution.stride
    products, sums, count = torch.zeros(()), torch.zeros(()), 0
    for inputs, targets in examples:
        side = (inputs.shape[-1] - kernel) // stride + 1
        rows = torch.cat([unfold(inputs, kernel, stride=stride), targets[..., :side, :side].flatten(2)], 1)
        rows = rows.transpose(1, 2).flatten(0, 1)
        products, sums, count = products + rows.T @ rows, sums + rows.sum(0), count + len(rows)
    size, mean = convolution.weight[0].numel(), sums / count
    covariance = (products / count - mean.outer(mean))[:size]
    own = covariance[:, :size]
    ridge = (RIDGE * own.diagonal().mean() + 1e-6) * torch.eye(size, device=own.device)
    weight = torch.linalg.solve(own + ridge, covariance[:, size:]).T
    variances = ((weight @ own) * weight).sum(1)
    weight = weight[variances.argsort(descending=True)] * DEVIATION / (variances.mean() + 1e-9).sqrt()
    weight = torch.cat([weight, -weight])[: convolution.out_channels]
    convolution.load_state_dict({"weight": weight.reshape(convolution.weight.shape), "bias": -weight @ mean[:size]})
