"""Scenes whose right answer is known to a fraction of a pixel."""

import numpy as np
from footage import texture
from PIL import Image

import followspot

SIZE = (480, 320)
GROUND = texture(1, *SIZE, 30) // 3 + 70
TARGET, STRANGER = texture(2, 160, 160, 32), texture(5, 160, 160, 32)


def scene(*things, ground=GROUND):
    """Each thing is a texture and its box, in quarters of a pixel."""
    image = Image.fromarray(ground)
    for look, box in things:
        x, y, w, h = (round(4 * value) for value in box)
        canvas = Image.new("RGBA", (w + x % 4 + -(w + x) % 4, h + y % 4 + -(h + y) % 4))
        canvas.paste(Image.fromarray(look).resize((w, h)), (x % 4, y % 4))
        patch = canvas.reduce(4)
        image.paste(patch, (x // 4, y // 4), patch)
    return np.asarray(image)


def follow(frames, box, name="spot", **options):
    """Boxes and lost flags, the first frame's included."""
    rows = list(followspot.track(frames, box, tracker=name, **options))
    return np.array([row.box for row in rows]), np.array([row.state == "lost" for row in rows])
