"""Whole pictures and their tracks in flat tables, from which a batch is cut without leaving the training device.

The bank is written once into the run's folder, so a resumed run starts at once, and on a CPU it stays on disk.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from followspot.crops import Pixels
from followspot.outputs import replacing
from followspot.training.material import Kind, Material, Track

TABLES, PIXELS = "bank.npz", "bank.bin"
FINEST = 64  # pixels: a picture is shrunk until its smallest object has this mean side, as no crop shows more
REACH = 4.0  # mean sides: what lies farther from every object is cut off
_ANGLES = np.linspace(0, 2 * math.pi, 24, endpoint=False)
ELLIPSE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1).astype(np.float32) / 2


@dataclass(frozen=True)
class Bank:
    """An item is one object in one picture. A track is a run of items; a photo's has length 1."""

    pixels: Tensor  # [pixels] of int32: R, G, B and the number of the mask, from the lowest byte up
    places: Tensor  # [items, 4]: its picture's first pixel, width and height, and its mask's number or 0
    boxes: Tensor  # [items, 4]: cx, cy, w, h in its picture
    uncut_boxes: Tensor  # [items, 4]: the same before the picture was cut and shrunk
    outlines: Tensor  # [items, 24, 2]: its outermost points, from its centre, in sizes of its box
    rivals: Tensor  # [items, 2]: the way to the likeliest other object in its picture, or 0
    starts: Tensor  # [tracks]
    lengths: Tensor
    kinds: Tensor
    weights: Tensor
    held_out: Tensor

    def odds(self, shares: Mapping[Kind, float], held_out: bool, weights: Tensor | None = None) -> Tensor:
        """For `draw`: the cumulative chances of the tracks, when each kind that there is gets its share."""
        allowed = (self.weights if weights is None else weights).double() * (self.held_out == held_out)
        chances = torch.zeros_like(allowed)
        for kind in Kind:
            share = shares.get(kind, 1e-9)  # other kinds serve where there is nothing else
            own = allowed * (self.kinds == kind)
            chances += share * own / own.sum().clamp(min=1e-30)
        return (chances.cumsum(0) / chances.sum()).float()


def draw(odds: Tensor, count: int) -> Tensor:
    return torch.searchsorted(odds, torch.rand(count, device=odds.device) * 0.999999, right=True)


def read_bank(folder: Path, device: torch.device) -> Bank:
    tables = {"pixels": np.memmap(folder / PIXELS, "<i4", "c"), **np.load(folder / TABLES)}
    return Bank(**{name: torch.from_numpy(table).to(device) for name, table in tables.items()})


def write_bank(folder: Path, materials: Iterable[Material]) -> None:
    items: list[tuple[Any, ...]] = []
    tracks = []
    with replacing(folder / PIXELS) as partial, partial.open("wb") as file:
        for material in materials:
            for track, own in zip(material.tracks, _store(file, material), strict=True):
                if own:
                    weight = track.weight
                    if track.kind == Kind.VIDEO:
                        weight *= 1 - 0.7 * _share_cut_off(own)
                    tracks.append((len(items), len(own), int(track.kind), weight, material.held_out))
                    items += own
        names = list(Bank.__annotations__)[1:]
        columns = map(np.array, (*zip(*items, strict=True), *zip(*tracks, strict=True)))
        tables: dict[str, Any] = {
            name: column.astype(np.float32) if column.dtype == float else column
            for name, column in zip(names, columns, strict=True)
        }
        np.savez(folder / TABLES, **tables)


def _share_cut_off(items: list[tuple[Any, ...]]) -> float:
    """A box at the picture's edge changes with what is out of sight, which teaches little."""
    places, boxes = (np.array([item[column] for item in items]) for column in (0, 1))
    margins = np.minimum(boxes[:, :2], places[:, 1:3] - boxes[:, :2]) - boxes[:, 2:] / 2
    return float((margins.min(1) < 2).mean())


def _store(file: BinaryIO, material: Material) -> list[list[tuple[Any, ...]]]:
    """Writes the pictures, and gives each track's items."""
    items: list[list[tuple[Any, ...]]] = [[] for _ in material.tracks]
    for moment, picture in enumerate(material.pictures):
        uncut = np.array([track.boxes[moment] for track in material.tracks], float).reshape(-1, 4)
        uncut[:, :2] += uncut[:, 2:] / 2
        shown = np.flatnonzero(((uncut[:, :2] >= 0) & (uncut[:, :2] < picture.shape[1::-1])).all(1))
        if not len(shown):
            continue
        picture, boxes = _trimmed(picture, uncut[shown])
        place = (file.tell() // 4, *picture.shape[1::-1])
        file.write(picture.tobytes())
        for index, box in zip(shown, boxes, strict=True):
            track: Track = material.tracks[index]
            mask = (index + 1) * track.has_mask
            outline = _outline(picture[..., 3] == mask, box) if mask else ELLIPSE
            items[index].append(((*place, mask), box, uncut[index], outline, _way_to_rival(box, boxes)))
    return items


def _trimmed(picture: Pixels, boxes: np.ndarray) -> tuple[Pixels, np.ndarray]:
    sides = np.sqrt(boxes[:, 2:].prod(1, keepdims=True))
    reach = np.maximum(REACH * sides, boxes[:, 2:])
    low = (boxes[:, :2] - reach).min(0).clip(0).astype(int)
    high = np.minimum(np.ceil((boxes[:, :2] + reach).max(0)), picture.shape[1::-1]).astype(int)
    picture, size = picture[low[1] : high[1], low[0] : high[0]], high - low
    if sides.min() > 1.3 * FINEST:
        size = np.ceil(size * FINEST / sides.min()).astype(int)
        colours = Image.fromarray(picture[..., :3]).resize(size.tolist(), Image.Resampling.HAMMING)
        masks = Image.fromarray(picture[..., 3]).resize(size.tolist(), Image.Resampling.NEAREST)
        picture = np.dstack([np.asarray(colours), np.asarray(masks)])
    return picture, (boxes - (*low, 0, 0)) * np.tile(size / (high - low), 2)


def _outline(mask: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Turned or stretched, these points give the mask's new box. As they are, they give exactly its present one."""
    points = (np.argwhere(mask)[:, ::-1] + 0.5 - box[:2]) / box[2:]
    points = points[(abs(points) <= 0.5).all(1)]
    if len(points) < 20 or not np.ptp(points, axis=0).all():
        return ELLIPSE
    points = points[(points @ ELLIPSE.T).argmax(0)]
    return ((points - points.min(0)) / np.ptp(points, axis=0) - 0.5).astype(np.float32)


def _way_to_rival(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The likeliest rival is near, of a like size, and not a part of the object."""
    apart = (abs(boxes[:, :2] - box[:2]) / np.maximum(box[2:], boxes[:, 2:])).max(1)
    cost = np.where(apart > 0.45, 0.3 * apart + abs(np.log(boxes[:, 2:] / box[2:])).sum(1), np.inf)
    return (boxes[cost.argmin(), :2] - box[:2]) * (cost.min() < 3)
