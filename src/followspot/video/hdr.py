"""What high dynamic range needs of a render: the source's HDR10 metadata, and drawing that does not dazzle."""

import struct
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

PQ, HLG = 16, 18  # AVColorTransferCharacteristic
_WHITE = 203  # nits, for graphics; from ITU-R BT.2408
_HLG_WHITE = 0.265  # the scene light that HLG sends as 75%, which is shown at 203 nits
_BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


class Mastering(NamedTuple):
    """HDR10's static metadata. Either part may be empty."""

    display: tuple[Fraction, ...] = ()  # x and y of green, blue, red and white; then the most and least nits
    light: tuple[int, ...] = ()  # MaxCLL and MaxFALL

    @classmethod
    def of(cls, picture: av.VideoFrame) -> "Mastering":
        display: tuple[Fraction, ...] = ()
        if (data := picture.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
            numbers = struct.unpack_from("20i", data)
            values = [Fraction(top, bottom or 1) for top, bottom in zip(numbers[::2], numbers[1::2], strict=True)]
            display = (*values[2:6], *values[:2], *values[6:8], values[9], values[8])
        light = picture.side_data.get("CONTENT_LIGHT_LEVEL")
        return cls(display, () if light is None else struct.unpack_from("2I", light))

    def parameters(self, encoder: str) -> list[str]:
        """As that encoder spells them."""
        if encoder not in _SPELLINGS:
            return []
        display, light, are_whole = _SPELLINGS[encoder]
        units = [50000] * 8 + [10000] * 2
        values = [
            round(value * unit) if are_whole else f"{float(value):.5f}"
            for value, unit in zip(self.display, units, strict=False)
        ]
        spelt = [display + "=G({},{})B({},{})R({},{})WP({},{})L({},{})".format(*values)] if values else []
        return [*spelt, f"{light}={self.light[0]},{self.light[1]}"] if self.light else spelt


_SPELLINGS = {
    "libx264": ("mastering-display", "cll", True),
    "libx265": ("master-display", "max-cll", True),
    "libsvtav1": ("mastering-display", "content-light", False),
}


def signal_of(colours: ArrayLike, transfer: int) -> NDArray[np.float64]:
    """sRGB colours [..., 3] as red, green and blue from 0 to 1 in a video with this transfer."""
    shares = np.divide(colours, 255)
    if transfer not in (PQ, HLG):
        return shares
    linear = shares**2.2 @ _BT709_TO_BT2020.T
    return _pq(linear * _WHITE / 10000) if transfer == PQ else _hlg(linear * _HLG_WHITE)


def _pq(light: NDArray[np.float64]) -> NDArray[np.float64]:
    """This and the next are from ITU-R BT.2100."""
    power = light ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def _hlg(light: NDArray[np.float64]) -> NDArray[np.float64]:
    bright = 0.17883277 * np.log(np.maximum(12 * light, 1) - 0.28466892) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), bright)
