"""FFTNet (He, Zhang and Jung, 2018): the network of its Table 1."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from followspot.networks.fourier import Fourier, conjugate_product

CROP_SIZE, MAP_SIZE = 103, 81
LEAK = 0.1
DENSE_SIDE = 21  # the first dense layer has one unit for each of the middle 21x21 of the 25x25 cells


class Template(NamedTuple):
    spectrum: Tensor
    auto: Tensor  # the auto-correlation


def _convolution(inputs: int, outputs: int, kernel: int = 3, pool: bool = False) -> nn.Sequential:
    # The maximum commutes with the two rising functions after it, which then have a quarter of the work.
    pooling = [nn.MaxPool2d(3, 2)] if pool else []
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
    nn.init.kaiming_normal_(convolution.weight, LEAK)
    return nn.Sequential(convolution, *pooling, nn.LeakyReLU(LEAK, inplace=True), nn.BatchNorm2d(outputs))


class FFTNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shared = nn.Sequential(_convolution(3, 64, pool=True), _convolution(64, 64), _convolution(64, 32))
        self.fourier = Fourier(51, roll=25)
        self.matching = nn.Sequential(_convolution(64, 64, pool=True), _convolution(64, 64), _convolution(64, 10, 1))
        self.dense = nn.Sequential(
            nn.Linear(25 * 25 * 10, DENSE_SIDE**2), nn.LeakyReLU(LEAK), nn.Linear(DENSE_SIDE**2, 41 * 41)
        )
        self.enlarge = nn.ConvTranspose2d(1, 1, 5, 2, 2)
        self._start_as_resampling()

    def forward(self, target: Tensor, search: Tensor, window: Tensor | None = None) -> Tensor:
        """Logits [batch, 81, 81] for where the target's centre is in the searched crop. Both are `normalised`."""
        first, second = self.shared(torch.cat([target, search])).chunk(2)
        return self.match(self.correlations(self.template(first, window), second))

    def template(self, features: Tensor, window: Tensor | None = None) -> Template:
        """A `window` [batch, 51, 51] fades the background out, which the paper does not."""
        spectrum = self._unit_spectrum(features, window)
        return Template(spectrum, self.fourier.inverse(conjugate_product(spectrum, spectrum)))

    def correlations(self, template: Template, features: Tensor) -> Tensor:
        """Each channel's auto-correlation, then each one's cross-correlation, with no shift in the middle."""
        cross = self.fourier.inverse(conjugate_product(template.spectrum, self._unit_spectrum(features)))
        return torch.cat([template.auto, cross], 1)

    def match(self, correlations: Tensor) -> Tensor:
        coarse = self.dense(self.matching(correlations).flatten(1))
        return self.enlarge(coarse.reshape(-1, 1, 41, 41))[:, 0]

    def _unit_spectrum(self, features: Tensor, window: Tensor | None = None) -> Tensor:
        """Scaled so that each channel's correlation is a coefficient: about 1 for a copy, in any light."""
        cells = features.permute(0, 2, 3, 1)  # as they lie in memory, which their gradient then follows
        centred = cells - cells.mean((1, 2), keepdim=True)
        centred = centred if window is None else centred * window[..., None]
        energy = (centred * centred).mean((1, 2), keepdim=True)
        return self.fourier((centred * (51 * (energy + 0.01).sqrt()).reciprocal()).permute(0, 3, 1, 2))

    @torch.no_grad()
    def _start_as_resampling(self) -> None:
        """From random weights, the last three layers would spend most of a short run learning where each cell is."""
        units = torch.arange(DENSE_SIDE) - DENSE_SIDE // 2
        pick = (units[:, None] == torch.arange(-12, 13)).float()
        places = torch.arange(-20, 21) * 2 * CROP_SIZE / MAP_SIZE / 4  # the 25 cells are 4 pixels apart
        spread = (1 - (places[:, None] - units).abs()).clamp(min=0)
        taps = torch.tensor([0, 0.5, 1, 0.5, 0])
        for layer, weight, bias in (
            (self.dense[0], torch.kron(pick, pick).repeat(1, 10) / 10**0.5, 1),
            (self.dense[2], torch.kron(spread, spread), 0),
            (self.enlarge, torch.outer(taps, taps)[None, None], -7),
        ):
            layer.load_state_dict({"weight": weight, "bias": torch.full((layer.state_dict()["bias"].numel(),), bias)})
