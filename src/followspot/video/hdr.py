"""What high dynamic range needs of a render: the source's HDR10 metadata, and drawing that does not dazzle."""

import math
import struct
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np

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


def signal_of(colour: tuple[int, int, int], transfer: int) -> list[float]:
    """An sRGB colour as red, green and blue from 0 to 1 in a video with this transfer."""
    shares = [value / 255 for value in colour]
    if transfer not in (PQ, HLG):
        return shares
    linear = (_BT709_TO_BT2020 @ np.power(shares, 2.2)).tolist()
    return [_pq(value * _WHITE / 10000) if transfer == PQ else _hlg(value * _HLG_WHITE) for value in linear]


def _pq(light: float) -> float:
    """This and the next are from ITU-R BT.2100."""
    power = light ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def _hlg(light: float) -> float:
    return math.sqrt(3 * light) if light <= 1 / 12 else 0.17883277 * math.log(12 * light - 0.28466892) + 0.55991073
