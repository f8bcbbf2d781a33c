"""ResNet-18 (He et al., 2016) up to its third stage, with its batch normalisations folded in."""

from torch import Tensor, nn
from torch.nn.functional import max_pool2d
from torch.nn.utils import fuse_conv_bn_weights

PRETRAINED = "timm/resnet18.tv_in1k"


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, 2)) if outputs > inputs else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.downsample(x) + self.conv2(self.conv1(x).relu_())).relu_()


class ResNet18(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Features at strides 8 and 16 of a `normalised` RGB image. The first cell is centred on the first pixel."""
        at8 = self.layer2(self.layer1(max_pool2d(self.conv1(image), 3, 2, 1).relu_()))
        return at8, self.layer3(at8)

    def load_timm(self, weights: dict[str, Tensor]) -> None:
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d):
                norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
                mean, variance, scale, shift = (
                    weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
                )
                weight, bias = fuse_conv_bn_weights(weights[f"{name}.weight"], None, mean, variance, 1e-5, scale, shift)
                layer.load_state_dict({"weight": weight, "bias": bias})
