"""A clip as short shots: a few frames a second, shrunk, with no cut inside."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from followspot.crops import Pixels
from followspot.cuts import CutDetector
from followspot.video import Video

RATE = 6.0  # frames a second, roughly: closer frames teach little more
USUAL_RATE = 30.0  # for images, which state none
SHORTEST, LONGEST = 8, 24  # frames
LARGEST_SIDE = 640


class Shot(NamedTuple):
    numbers: list[int]  # of the frames, in the clip
    images: list[Pixels]


def shots(video: Video, start: int = 0) -> Iterator[Shot]:
    step = round((video.fps or USUAL_RATE) / RATE)
    step = max(min(step, (video.expected_count or LONGEST * step) // (2 * SHORTEST)), 1)
    cuts, shot = CutDetector(), Shot([], [])
    for frame in video.frames(start):
        if cuts.is_cut(frame) or len(shot.images) == LONGEST:
            if len(shot.images) >= SHORTEST:
                yield shot
            shot = Shot([], [])
        if not shot.numbers or frame.index - shot.numbers[-1] >= step:
            image = Image.fromarray(np.asarray(frame))
            image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
            shot.numbers.append(frame.index)
            shot.images.append(np.asarray(image))
    if len(shot.images) >= SHORTEST:
        yield shot
