"""Drawn things as a camera above a dish or an arena sees them: plain bodies that bend, and balls. Footage has few."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from followspot.training.material import HELD_OUT_EVERY, Kind, Material, Track

SIDE, POSES = 112, 6
_DOWN, _ACROSS = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE * 3.2 - 1.6  # in half lengths of a body


def drawn_creatures(count: int) -> Iterator[Material]:
    for number in range(count):
        pictures, boxes = zip(*_poses(np.random.default_rng(number)), strict=True)
        yield Material(pictures, [Track(np.array(boxes), Kind.DRAWN, 1, True)], number % HELD_OUT_EVERY == 0)


def _poses(random: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    is_ball = random.random() < 0.15
    width = 1.0 if is_ball else np.exp(random.uniform(-1.8, -0.3))
    taper, head = (0.0, 1.0) if is_ball else (random.uniform(0, 0.5), random.choice([1, 1, random.uniform(0.25, 0.6)]))
    tail_width = 0 if is_ball else width * random.choice([0, random.uniform(0.08, 0.2)]) + 0.02
    level = random.uniform(0.02, 0.35) if random.random() < 0.65 else random.uniform(0.5, 1)
    colour = random.uniform(0, 1, 3) if is_ball or random.random() < 0.15 else level + random.normal(0, 0.03, 3)
    marks = Image.fromarray(random.normal(0, random.choice([0.01, 0.03, 0.15]), (9, 9)).astype(np.float32))
    skin = colour + np.asarray(marks.resize((SIDE, SIDE), Image.Resampling.BICUBIC))[..., None]
    pale, suppleness = random.uniform(0.2, 0.8), 0 if is_ball else random.uniform(0, 0.4)
    for _ in range(POSES):
        along, aside = _ACROSS, _DOWN + random.normal(0, suppleness) * np.minimum(_ACROSS - 0.3, 0) ** 2 / 2
        front = ((along - 1 + head) / head) ** 2 + (aside / width / (1 - taper * along.clip(-1, 1))) ** 2 < 1
        # A fish's body thins out behind its head, inside its box; a mouse's tail trails outside its box.
        rear = (head < 1) & (along > -1) & (along < 1 - head) & (abs(aside) < 0.02 + width * (along + 1) / 3.5)
        tail = (head == 1) & (tail_width > 0.02) & (along < 0) & (abs(aside) < tail_width)
        body = front | rear
        picture = np.dstack(
            [np.where(front[..., None], skin, skin + pale * (0.5 - skin)).clip(0, 1) * 255, body | tail]
        )
        (top, *_, bottom), (left, *_, right) = (np.flatnonzero(body.any(axis)).repeat(2) for axis in (1, 0))
        yield picture.astype(np.uint8), np.array([left, top, right + 1 - left, bottom + 1 - top])
