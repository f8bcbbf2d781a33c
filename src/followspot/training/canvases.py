"""Training data cut down to what a sampler needs: each labelled object, centred on a small square canvas.

Canvases are cut once and kept in the run's folder, so a resumed run starts at once.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from followspot.boxes import Box
from followspot.crops import OUTSIDE, Picture, Pixels, crop
from followspot.datasets import Sequence, Still, StillObject
from followspot.errors import InputError
from followspot.outputs import replacing

SIZE = 224
SPAN = 5.0  # a canvas's side, in mean sides of its object
MAX_VIDEO_CANVASES = 100_000  # 20 GB; a larger dataset keeps every nth frame
MAX_TRACK_LENGTH = 160
MAX_OBJECTS_PER_STILL = 8
HELD_OUT_EVERY = 12

_FACTS = np.dtype(
    [("track", "i8"), ("size", "f4", 2), ("picture", "f4", 4), ("masked", "?"), ("held_out", "?"), ("scene", "?")]
)
_AXIS = (np.arange(SIZE) + 0.5) / SIZE - 0.5


@dataclass(frozen=True)
class Canvases:
    """Lengths are in canvas sides, and places count from the canvas's centre."""

    pixels: Tensor  # [canvases, SIZE, SIZE, 4]: RGB and the object's mask, an ellipse where there is none
    sizes: Tensor  # [canvases, 2]
    pictures: Tensor  # [canvases, 4]: the corners of the photo or frame
    masked: Tensor  # [canvases]: whether the mask is a real one
    scenes: Tensor  # which canvases show a whole picture, for use as backgrounds
    starts: Tensor  # [tracks]: a track is a run of canvases of one object; a still's has length 1
    lengths: Tensor
    held_out: Tensor  # [tracks]

    def draw_tracks(self, count: int, held_out: bool, video_share: float, largest: float = math.inf) -> Tensor:
        """Random tracks. An object wider or taller than the `largest` share of its still is a last resort."""
        allowed = self.held_out == held_out
        videos, stills = (allowed & (self.lengths > 1)) * self.lengths.sqrt(), (allowed & (self.lengths == 1)).float()
        corners = self.pictures[self.starts]
        stills[(self.sizes[self.starts] > largest * (corners[:, 2:] - corners[:, :2])).any(1)] *= 1e-9
        odds = video_share * videos / videos.sum().clamp(min=1)
        return torch.multinomial(odds + (1 - video_share) * stills / stills.sum().clamp(min=1), count, True)


def write_canvases(folder: Path, sequences: list[Sequence], stills: list[Still]) -> None:
    facts = []
    with replacing(folder / "canvases.bin") as partial, partial.open("wb") as file:
        for track, (held_out, canvases) in enumerate(_tracks(sequences, stills)):
            for canvas in canvases:
                file.write(canvas.pixels.tobytes())
                facts.append((track, canvas.size, canvas.picture, canvas.masked, held_out, canvas.is_scene))
        table = np.array(facts, _FACTS)
        if len(set(table["held_out"][~table["scene"]])) < 2:
            raise InputError("training needs two sequences or two stills with a usable box, as one is held out")
        np.save(folder / "canvases.npy", table)


def read_canvases(folder: Path, device: torch.device) -> Canvases:
    facts = np.load(folder / "canvases.npy")
    pixels = np.memmap(folder / "canvases.bin", np.uint8, "c", shape=(len(facts), SIZE, SIZE, 4))
    _, starts, lengths = np.unique(facts["track"], return_index=True, return_counts=True)
    starts, lengths = (values[~facts["scene"][starts]] for values in (starts, lengths))
    scenes = np.flatnonzero(facts["scene"])
    columns = (facts["size"], facts["picture"], facts["masked"], scenes, starts, lengths, facts["held_out"][starts])
    return Canvases(torch.from_numpy(pixels).to(device), *(torch.tensor(c.copy(), device=device) for c in columns))


@dataclass(frozen=True)
class _Canvas:
    pixels: Pixels
    size: tuple[float, float]
    picture: tuple[float, ...]
    masked: bool = False
    is_scene: bool = False


def held_out_sources(names: list[str]) -> set[str]:
    """Every twelfth name in an order that looks random but never changes."""
    return set(sorted(set(names), key=lambda name: zlib.crc32(name.encode()))[::HELD_OUT_EVERY]) if names[1:] else set()


def _footage(sequence: Sequence) -> str:
    """`Jogging.1` and `Jogging.2`, or `group1_1` and `group1_4`, show one scene, so they are held out together."""
    stem, _, suffix = sequence.name.replace(".", "_").rpartition("_")
    return stem if suffix.isdigit() and len(suffix) == 1 else sequence.name


def _tracks(sequences: list[Sequence], stills: list[Still]) -> Iterator[tuple[bool, Iterator[_Canvas] | list[_Canvas]]]:
    sequences = [sequence for sequence in sequences if len(_usable_frames(sequence)) > 1]
    stills = [still for still in stills if _usable_objects(still)]
    sources = [_footage(sequence) for sequence in sequences]
    if len(set(sources)) == 1:  # mouse_1, mouse_2 and so on are all there is to choose from
        sources = [sequence.name for sequence in sequences]
    held_out = held_out_sources(sources)
    length = max(min(MAX_TRACK_LENGTH, MAX_VIDEO_CANVASES // max(len(sequences), 1)), 2)
    for sequence, source in zip(sequences, sources, strict=True):
        usable = _usable_frames(sequence)
        kept = set(usable[:: math.ceil(len(usable) / length)])
        frames = (
            pair for index, pair in enumerate(zip(sequence.frames(), sequence.boxes, strict=False)) if index in kept
        )
        is_held_out = source in held_out
        yield is_held_out, (_canvas(frame, Box(*box)) for frame, box in frames)
        if not is_held_out:
            yield False, [_scene(next(iter(sequence.frames())))]
    held_out = held_out_sources([still.name for still in stills])
    for number, still in enumerate(stills):
        image, labels = still.image(), still.mask()
        random = np.random.default_rng(number)
        for item in _usable_objects(still):
            mask = None if labels is None else _mask_in_box(labels == item.mask_value, item.box)
            yield still.name in held_out, [_canvas(image, item.box, mask)]
            if part := _part(item.box, random):
                yield still.name in held_out, [_canvas(image, part)]
        if (number % 3 == 0 or len(stills) < 100) and still.name not in held_out:
            yield False, [_scene(image)]


def _usable_frames(sequence: Sequence) -> np.ndarray:
    return np.flatnonzero((sequence.boxes[:, 2:] > 6).all(1))


def _usable_objects(still: Still) -> list[StillObject]:
    return [item for item in still.objects if min(item.box[2:]) > 12 and not item.difficult][:MAX_OBJECTS_PER_STILL]


def _mask_in_box(mask: np.ndarray, box: Box) -> Pixels | None:
    left, top, right, bottom = (max(round(value), 0) for value in box.corners)
    inside = np.zeros(mask.shape, np.uint8)
    inside[top:bottom, left:right] = mask[top:bottom, left:right] * np.uint8(255)
    return inside if inside.any() else None


def _part(whole: Box, random: np.random.Generator) -> Box | None:
    """People also box a face or a logo, so a box must not always grow to the whole object."""
    room = np.array(whole[2:])
    size = np.minimum(math.sqrt(room.prod()) * random.uniform(0.3, 0.55) * random.lognormal(0, 0.2, 2), room)
    if size.min() < 18 or random.random() < 0.45:
        return None
    return Box(*(whole[:2] + (room - size) * random.beta((2, 1), 2)), *size)


def _canvas(picture: Picture, box: Box, mask: Pixels | None = None) -> _Canvas:
    side = SPAN * math.sqrt(box.w * box.h)
    region = Box.around(*box.centre, side, side)
    size = (box.w / side, box.h / side)
    if mask is None:
        alpha = ((_AXIS / size[0]) ** 2 + (_AXIS[:, None] / size[1]) ** 2 < 0.25) * np.uint8(255)
    else:
        alpha = crop(mask, region, SIZE, SIZE, outside=0)[..., 0]
    corners = (np.array([(0, 0), picture.shape[1::-1]]) - box.centre) / side
    return _Canvas(np.dstack([crop(picture, region, SIZE, SIZE), alpha]), size, tuple(corners.flat), mask is not None)


def _scene(picture: Picture) -> _Canvas:
    pixels = np.full((SIZE, SIZE, 4), OUTSIDE, np.uint8)
    pixels[..., :3] = crop(picture, (0, 0, *picture.shape[1::-1]), SIZE, SIZE)
    return _Canvas(pixels, (1, 1), (-0.5, -0.5, 0.5, 0.5), is_scene=True)
