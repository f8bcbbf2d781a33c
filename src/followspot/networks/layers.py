"""Small building blocks."""

from torch import Tensor, nn


def conv_norm(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, *, groups: int = 1, relu: bool = False
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), *([nn.ReLU(inplace=True)] if relu else []))


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def inverted_bottleneck(
    inputs: int, hidden: int, outputs: int, before: int = 0, between: int = 0, stride: int = 1
) -> nn.Sequential:
    """Widen, then narrow, with optional depthwise kernels `before` and `between` the two."""
    layers = [conv_norm(inputs, inputs, before, groups=inputs)] if before else []
    layers.append(conv_norm(inputs, hidden, relu=True))
    if between:
        layers.append(conv_norm(hidden, hidden, between, stride, groups=hidden, relu=True))
    layers.append(conv_norm(hidden, outputs))
    return Residual(*layers) if stride == 1 else nn.Sequential(*layers)
