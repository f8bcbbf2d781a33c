"""Edge Boxes (Zitnick and Dollar, 2014), on gradient edges in place of its trained edge detector."""

import cv2
import numpy as np

from followspot.boxes import Box
from followspot.crops import Picture, Pixels, crop
from followspot.errors import FollowspotError
from followspot.trackers.rankingt.samples import Boxes

SIDE = 64  # the region is squeezed to a square, in which the target is about square too
MOST_CHANGE = 1.4  # of either side, from the last box
_ONTO_EDGES = (1.5, 1.5, -4, -4)  # its boxes count from 1, and stand two pixels clear of the edges that they enclose
_PLACES = np.indices((SIDE, SIDE), np.float32)

if not hasattr(cv2, "ximgproc"):
    raise FollowspotError("RankingT needs Edge Boxes: install opencv-contrib-python-headless in this OpenCV's place")


def edge_maps(pixels: Pixels) -> tuple[np.ndarray, np.ndarray]:
    """Thin edges of strength 0 to 1, and the angle of each one's normal, from 0 to pi, as Edge Boxes expects."""
    smooth = cv2.GaussianBlur(pixels.astype(np.float32), (3, 3), 0)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    # The structure tensor joins the three colours' gradients.
    xx, yy, xy = ((a * b) @ np.ones(3, np.float32) for a, b in ((x, x), (y, y), (x, y)))
    strength, angle = np.sqrt(xx + yy), np.arctan2(2 * xy, xx - yy) / 2 % np.float32(np.pi)
    step = np.array([np.sin(angle), np.cos(angle)])
    ahead, behind = (
        cv2.remap(strength, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for rows, columns in (_PLACES + step, _PLACES - step)
    )
    return strength * (strength >= np.maximum(ahead, behind)) / max(strength.max(), np.float32(50)), angle


def edge_boxes(picture: Picture, region: Box, box: Box, most: int) -> Boxes:
    """The best-enclosed boxes in the region that could be the target, going by its last size."""
    zoom = np.array(region[2:]) / SIDE
    w, h = box[2:] / zoom
    finder = cv2.ximgproc.createEdgeBoxes(
        maxBoxes=4 * most,
        minBoxArea=max(w * h / MOST_CHANGE**2, 36),
        maxAspectRatio=min(max(w / h, h / w) * MOST_CHANGE, 4),
        minScore=0.02,
    )
    found = finder.getBoundingBoxes(*edge_maps(crop(picture, region, SIDE, SIDE)))[0]
    boxes = (np.reshape(found, (-1, 4)) + _ONTO_EDGES) * np.tile(zoom, 2) + (region.x, region.y, 0, 0)
    change = boxes[:, 2:] / box[2:]
    return boxes[((change > 1 / MOST_CHANGE) & (change < MOST_CHANGE)).all(1)][:most]
