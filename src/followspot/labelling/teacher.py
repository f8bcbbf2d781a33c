"""The teacher: DETR and SAM 2.1 pick a few things in a shot's first frame, and SAM 2.1 follows them."""

from collections.abc import Iterable

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor

from followspot.boxes import iou
from followspot.crops import Pixels
from followspot.labelling.masks import believed, bounds, head_of
from followspot.networks.detr import Detector
from followspot.networks.pretrained import best_device
from followspot.networks.sam import Sam

GRID = 128  # the side of the map of motion
POINTS = 16  # tried where things move, for what the detector has no name for


class Teacher:
    def __init__(self, segmenter: str, detector: str) -> None:
        device = best_device()
        side, self._most_things = (512, 8) if device.type == "cuda" else (384, 4)
        self._sam, self._detector = Sam(segmenter, device, side), Detector(detector, device, side + 64)

    def label(self, images: list[Pixels]) -> list[np.ndarray]:
        """For each thing, its box in pixels on every image, or NaN."""
        if not (chosen := self._choose(images)):
            return []
        logits, quality, presence = (
            torch.stack(each, 1) for each in zip(*self._sam.follow(images, torch.stack(chosen)), strict=True)
        )
        boxes = bounds(logits)[0] * np.tile(images[0].shape[1::-1], 2)
        tracks = map(believed, boxes, quality.cpu().numpy(), presence.cpu().numpy())
        return [track for track in tracks if track is not None]

    def _choose(self, images: list[Pixels]) -> list[Tensor]:
        """The masks of named objects, a head and something else that moves, preferring those that move most."""
        image, random, motion = images[0], np.random.default_rng(0), _motion(images[0], images[2])
        size = np.array(image.shape[1::-1])

        def appeal(box: np.ndarray) -> float:
            if min(box[2:] * size) < 12 or box[2] * box[3] > 0.6 or max(box[2:]) > 0.97:
                return 0
            x, y, w, h = (box.clip(0, 0.99) * GRID).astype(int)
            return (0.15 + motion[y : y + h + 1, x : x + w + 1].mean()) * random.uniform(0.4, 1)

        def liveliest(masks: Iterable[Tensor]) -> list[tuple[Tensor, np.ndarray]]:
            masks = list(masks)
            things = list(zip(masks, bounds(torch.stack(masks))[0], strict=True)) if masks else []
            appeals = np.array([appeal(box) for _, box in things])
            return [things[i] for i in np.argsort(-appeals) if appeals[i]]

        detections = sorted(self._detector.detect(image), key=lambda each: -each.box[2:].prod() * random.random())[:8]
        cells = random.choice(GRID**2, POINTS, p=motion.ravel() / motion.sum())
        points = [((cell % GRID + 0.5) / GRID, (cell // GRID + 0.5) / GRID, 0, 0) for cell in cells]
        logits, quality, _ = self._sam.outline(image, np.array([*points, *(box for box, _ in detections)]))
        outlined = [
            (readings[scores.argmax()], label)
            for readings, scores, (_, label) in zip(logits[POINTS:], quality[POINTS:], detections, strict=True)
            if scores.max() > 0.7
        ]
        named = liveliest(mask for mask, _ in outlined)
        heads = liveliest(head_of(mask, size[0] / size[1]) for mask, label in outlined if label == "person")
        moving = liveliest(_clear_things(logits[:POINTS], quality[:POINTS]))
        chosen: list[tuple[Tensor, np.ndarray]] = []
        firsts = (*named[:2], *heads[:1], *moving[:1], *named[2:3], *heads[1:2], *moving[1:3])
        for mask, box in (*firsts, *named[3:5], *heads[2:], *moving[3:8], *named[5:]):
            if len(chosen) < self._most_things and all(iou(box, other) < 0.45 for _, other in chosen):
                chosen.append((mask, box))
        return [mask for mask, _ in chosen]


def _clear_things(logits: Tensor, quality: Tensor) -> Tensor:
    """Those masks that are sharp and compact."""
    boxes, areas = bounds(logits)
    sharpness = (logits > 1).sum((-1, -2)) / (logits > -1).sum((-1, -2)).clamp(min=1)
    good = ((quality > 0.65) & (sharpness > 0.75)).cpu().numpy() & (areas > 0.3 * boxes[..., 2] * boxes[..., 3])
    edges = (boxes[..., :2] < 0.01).sum(-1) + (boxes[..., :2] + boxes[..., 2:] > 0.99).sum(-1)
    good &= (edges == 0) | ((edges == 1) & (areas < 0.08))  # more is usually ground or sky
    return logits[torch.from_numpy(good)]


def _motion(before: Pixels, after: Pixels) -> np.ndarray:
    """How much each place changes once the camera's shift, found by phase correlation, is undone."""
    first, second = (
        np.asarray(Image.fromarray(each).convert("L").resize((GRID, GRID)), float) for each in (before, after)
    )
    product = np.fft.rfft2(first) * np.fft.rfft2(second).conj()
    shift = divmod(int(np.fft.irfft2(product / (abs(product) + 1e-6)).argmax()), GRID)
    change = abs(first - np.roll(second, shift, (0, 1))) * np.hanning(GRID) ** 0.3 * np.hanning(GRID)[:, None] ** 0.3
    smooth = np.asarray(Image.fromarray(change.astype(np.uint8)).filter(ImageFilter.BoxBlur(2)), float)
    return (smooth / 15).clip(0, 3) ** 2 + 0.02
