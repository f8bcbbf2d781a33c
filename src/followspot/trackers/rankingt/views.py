"""The first frame mirrored, turned and blurred. From one view alone, a target that turns soon scores below 0."""

import math

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from followspot.boxes import Box
from followspot.crops import OUTSIDE, Picture, Pixels, crop

_TARGET_SIDE, _LONGEST_SIDE = 64, 512  # pixels


def other_views(picture: Picture, region: Box, target: Box) -> tuple[list[Pixels], Box]:
    """Changed copies of the region, and the target's box in all of them."""
    zoom = min(_TARGET_SIDE / math.sqrt(target.w * target.h), _LONGEST_SIDE / max(region[2:]))
    width, height = (math.ceil(1.2 * side * zoom) for side in region[2:])
    plain = Image.fromarray(crop(picture, Box.around(*target.centre, width / zoom, height / zoom), width, height))
    turns = ((plain, (-40, -20, 20, 40)), (ImageOps.mirror(plain), (-20, 0, 20)))
    views = [
        image.rotate(angle, Image.Resampling.BILINEAR, fillcolor=(OUTSIDE,) * 3)
        for image, angles in turns
        for angle in angles
    ]
    views.append(plain.filter(ImageFilter.GaussianBlur(2.5)))
    return [np.asarray(view) for view in views], Box.around(width / 2, height / 2, target.w * zoom, target.h * zoom)
