"""Seeded scenes in which a tracker is easily sure and wrong: identical animals, and a thrown ball."""

import numpy as np
from PIL import Image, ImageDraw

ARENA = np.array([400, 300])
_AROUND = np.linspace(0, 2 * np.pi, 32)
# Each outline is along and across the animal, in pixels.
MOUSE = np.c_[22 * np.cos(_AROUND), 10 * np.sin(_AROUND) * (1 - 0.3 * np.cos(_AROUND))]
FISH = np.array([(18, 0), (16, 3.5), (10, 4), (4, 2.5), (-18, 0.6), (-18, -0.6), (4, -2.5), (10, -4), (16, -3.5)])


def animals(seed, outline=MOUSE, count=3, length=200, darts=False):
    """Frames, and each animal's box on each: [frames, animals, 4]. They wander, turn and cross."""
    random = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(count) / count + random.random())
    places, headings = ARENA / 2 + 100 * np.c_[np.cos(angles), np.sin(angles)], random.uniform(0, 7, count)
    turning, speeds, frames, boxes = np.zeros(count), np.zeros(count), [], []
    noise = random.integers(0, 6, (7, *ARENA[::-1], 1), np.uint8)
    for number in range(length):
        cos, sin = np.cos(headings), np.sin(headings)
        bodies = outline @ np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1) + places[:, None]
        draw = ImageDraw.Draw(image := Image.new("L", tuple(2 * ARENA), 200))
        for body in bodies:
            draw.polygon((2 * body).ravel().tolist(), fill=35)
        frames.append((np.asarray(image.reduce(2))[..., None] + noise[number % 7]).repeat(3, 2))
        boxes.append(np.c_[bodies.min(1), np.ptp(bodies, axis=1)])
        turning = 0.85 * turning + random.normal(0, 0.035, count)
        if darts:
            starts = random.random(count) < 0.05
            speeds = 0.8 * speeds + 0.1 + starts * random.uniform(5, 11, count)
            headings += starts * random.normal(0, 0.6, count)
        else:
            speeds = (speeds + 0.1 * (2.5 - speeds) + random.normal(0, 0.4, count)).clip(0)
        to_middle = ARENA / 2 - places
        at_wall = (abs(to_middle) > ARENA / 2 - 60).any(1)
        headings += turning + at_wall * 0.25 * np.sin(np.arctan2(*to_middle.T[::-1]) - headings)
        places = (places + speeds[:, None] * np.c_[np.cos(headings), np.sin(headings)]).clip(25, ARENA - 25)
    return frames, np.array(boxes)


def throw(room, fps, colour=(255, 140, 0)):
    """A ball of 20 pixels over a picture, at 200 pixels a metre: frames, and its boxes."""
    room, times = Image.fromarray(room).resize((960, 540)), np.arange(round(0.9 * fps)) / fps
    centres, frames = np.c_[60 + 800 * times, 480 - 200 * (4.6 * times - 4.905 * times**2)], []
    for x, y in centres:
        image, ball, corner = room.copy(), Image.new("L", (96, 96)), (int(x) - 12, int(y) - 12)
        left, top = 4 * (x - corner[0] - 10), 4 * (y - corner[1] - 10)
        ImageDraw.Draw(ball).ellipse((left, top, left + 79, top + 79), fill=255)
        image.paste(colour, corner, ball.reduce(4))
        frames.append(np.asarray(image))
    return frames, np.c_[centres - 10, np.full_like(centres, 20)]


def gravity(boxes, fps):
    return np.polyfit(np.arange(len(boxes)) / fps, boxes[:, 1] + boxes[:, 3] / 2, 2)[0] * 2 / 200


def is_on_own(boxes, truth, own):
    """For each frame, whether the box's centre is on that animal's box, and near the middle of it."""
    offset = boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, own, :2] - truth[:, own, 2:] / 2
    return np.hypot(*offset.T) < truth[:, own, 2:].max(1) / 2
