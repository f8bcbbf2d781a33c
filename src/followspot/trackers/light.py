"""Making up for poor light before a network sees a crop."""

import math

import numpy as np

from followspot.crops import Pixels

_LEVELS = np.arange(256, dtype=np.float32)
_FLAT_BELOW, _MAX_GAIN, _DARK_BELOW = 35.0, 3.0, 100.0  # in grey levels: a deviation, a factor and a mean


def brightened(pixels: Pixels) -> Pixels:
    """Stretches the contrast of a crop whose middle is dark or flat."""
    top, left = pixels.shape[0] // 4, pixels.shape[1] // 4
    middle = pixels[top:-top:3, left:-left:3].astype(np.float32).ravel()
    mean = float(middle.sum()) / len(middle)
    middle -= mean
    gain = min(_FLAT_BELOW / (math.sqrt(middle @ middle / len(middle)) + 1e-3), _MAX_GAIN)
    if gain < 1.05:
        return pixels
    table = ((_LEVELS - mean) * gain + max(mean, min(mean * gain, _DARK_BELOW))).clip(0, 255).astype(np.uint8)
    return np.frombuffer(pixels.tobytes().translate(table.tobytes()), np.uint8).reshape(pixels.shape)
