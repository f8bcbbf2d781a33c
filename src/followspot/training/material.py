"""Training data of every kind in one form: some pictures, and the tracks of the objects in them."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from followspot.crops import Pixels, to_rgb
from followspot.datasets import Sequence, Still, StillObject

MAX_VIDEO_FRAMES = 100_000  # a larger dataset keeps every nth frame
MAX_TRACK_LENGTH = 160
MAX_OBJECTS_PER_STILL = 12
HELD_OUT_EVERY = 12


class Kind(IntEnum):
    VIDEO = 0
    MASKED = 1  # a photo's object that can be cut out
    BOXED = 2
    DRAWN = 3


@dataclass(frozen=True)
class Track:
    boxes: np.ndarray  # x, y, w, h on each picture, or NaN
    kind: Kind
    weight: float  # how often it is drawn, against the others of its kind
    has_mask: bool = False


@dataclass(frozen=True)
class Material:
    pictures: Iterable[Pixels]  # RGBA, where A is the number, from 1, of the track whose mask covers the pixel
    tracks: list[Track]
    held_out: bool


def held_out_names(names: Iterable[str]) -> set[str]:
    """Every twelfth name in an order that looks random but never changes."""
    order = sorted(set(names), key=lambda name: (zlib.crc32(name.encode()), name))
    return set(order[::HELD_OUT_EVERY]) if order[1:] else set()


def usable(sequences: list[Sequence]) -> list[Sequence]:
    return [sequence for sequence in sequences if np.isfinite(_usable_boxes(sequence)[:, 0]).sum() > 1]


def held_out_sequences(sequences: list[Sequence]) -> list[Sequence]:
    """Sequences that show one scene are held out together."""
    scenes = [_scene(sequence) for sequence in sequences]
    if len(set(scenes)) == 1:  # mouse_1, mouse_2 and so on, or the shots of one clip, are all there is to choose from
        scenes = [sequence.name.rsplit(".", 1)[0] for sequence in sequences]
    chosen = held_out_names(scenes)
    return [sequence for sequence, scene in zip(sequences, scenes, strict=True) if scene in chosen]


def _scene(sequence: Sequence) -> str:
    """`Jogging.1` and `Jogging.2`, `group1_1` and `group1_4`, or `clip@0.1` and `clip@96.2` show one scene."""
    if "@" in sequence.name:
        return sequence.name.rpartition("@")[0]
    stem, _, suffix = sequence.name.replace(".", "_").rpartition("_")
    return stem if suffix.isdigit() and len(suffix) == 1 else sequence.name


def from_sequences(datasets: list[list[Sequence]], held_out: set[Sequence]) -> Iterator[Material]:
    """A dataset counts by the square root of its size, so that a small one is not drowned by a large one."""
    longest = _longest_track([len(sequence) for sequences in datasets for sequence in sequences])
    for sequences in datasets:
        by_footage, materials = defaultdict(list), []
        for sequence in sequences:
            by_footage[tuple(sequence.footage.files())].append(sequence)
        for together in by_footage.values():
            every = np.stack([_usable_boxes(sequence) for sequence in together])
            labelled = np.flatnonzero(np.isfinite(every[..., 0]).any(0))
            kept = labelled[:: math.ceil(len(labelled) / longest)]
            tracks = [
                Track(boxes, Kind.VIDEO, _worth(boxes))
                for boxes in every[:, kept]
                if np.isfinite(boxes[:, 0]).sum() > 1
            ]
            materials.append(Material(_frames(together[0], set(kept)), tracks, not held_out.isdisjoint(together)))
        size = math.sqrt(sum(track.weight for each in materials for track in each.tracks))
        for each in materials:
            yield replace(each, tracks=[replace(track, weight=track.weight / size) for track in each.tracks])


def _longest_track(lengths: list[int]) -> int:
    fitting = (most for most in range(MAX_TRACK_LENGTH, 2, -1) if np.minimum(lengths, most).sum() <= MAX_VIDEO_FRAMES)
    return next(fitting, 2)


def _frames(sequence: Sequence, numbers: set[int]) -> Iterator[Pixels]:
    for number, frame in enumerate(sequence.frames()):
        if number in numbers:
            yield np.pad(to_rgb(frame), ((0, 0), (0, 0), (0, 1)))


def _usable_boxes(sequence: Sequence) -> np.ndarray:
    return np.where((sequence.boxes[:, 2:] > 6).all(1, keepdims=True), sequence.boxes, np.nan)


def _worth(boxes: np.ndarray) -> float:
    """A thing that moves and changes shape teaches more than a picture on a wall."""
    boxes = boxes[np.isfinite(boxes[:, 0])]
    sizes, centres = np.log(boxes[:, 2:]), boxes[:, :2] + boxes[:, 2:] / 2
    change = sizes.std(0).sum() + 0.3 * (centres.std(0) / np.exp(sizes.mean(0))).max()
    return (0.1 + min(change, 0.5)) * len(boxes) ** 0.5


def held_out_stills(stills: list[Still]) -> set[str]:
    return held_out_names(still.name for still in stills if _usable_objects(still))


def from_stills(stills: list[Still]) -> Iterator[Material]:
    held_out = held_out_stills(stills)
    for still in filter(_usable_objects, stills):
        picture, labels = np.pad(still.image(), ((0, 0), (0, 0), (0, 1))), still.mask()
        items, tracks = _usable_objects(still), []
        for number, item in enumerate(items, 1):
            left, top, right, bottom = (max(round(value), 0) for value in item.box.corners)
            inside = np.s_[top:bottom, left:right]
            has_mask = labels is not None and bool((own := labels[inside] == item.mask_value).any())
            if has_mask:
                picture[inside][own, 3] = number
            # Photos of one thing are many and easy; those of several have real rivals.
            kind = Kind.MASKED if has_mask and len(items) < 3 else Kind.BOXED
            weight = min(math.sqrt(item.box.w * item.box.h) / 45, 1) / math.sqrt(len(items))
            tracks.append(Track(np.array([item.box], float), kind, weight, has_mask))
        yield Material([picture], tracks, still.name in held_out)


def _usable_objects(still: Still) -> list[StillObject]:
    fitting = (item for item in still.objects if min(item.box[2:]) > 9 and item.box.w * item.box.h > 200)
    return [item for item in fitting if not item.difficult][:MAX_OBJECTS_PER_STILL]
