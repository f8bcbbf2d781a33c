"""The long-term test: any footage, with the target taken away and brought back in four ways."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from followspot.crops import Picture, Pixels
from followspot.datasets import Sequence
from followspot.datasets.regions import Flags, Floats
from followspot.errors import InputError
from followspot.runs import runs_of

EVENTS = ("cut", "blackout", "occluder", "exit")  # tags on the frames where the target is wholly out of sight
PARTLY_HIDDEN = "partly_hidden"  # the tag of frames that count neither as absent nor as visible

# In frames.
LEAD_IN, IN_VIEW, SHORTEST_SOURCE = 30, 40, 10
ABSENCE = (15, 31)
SLIDE, PAN_OUT, PAN_IN = 5, 12, 6

MARGIN = 0.25  # of the box's size, hidden on each side too, because limbs and wings stick out of boxes


@dataclass(frozen=True, eq=False)
class Spliced:
    source: Sequence
    span: range  # the source's frames, played to and fro
    donor: Sequence | None  # the footage of cuts and occluders
    boxes: Floats  # [N, 4], before any pan
    tags: dict[str, Flags]
    covers: Floats  # [N, 4]: the occluder, or NaN
    pans: NDArray[np.int_]  # [N]: how far the picture is moved to the right

    def files(self) -> list[Path]:
        return [*self.source.footage.files(), *(self.donor.footage.files() if self.donor else ())]

    def pictures(self, start: int, stop: int, backwards: bool) -> Iterator[Picture]:
        pictures = islice(self._render(), start, stop)
        return reversed(list(pictures)) if backwards else pictures

    def _render(self) -> Iterator[Picture]:
        random = np.random.default_rng(0)
        elsewhere = _to_and_fro(self.donor, range(min(len(self.donor), ABSENCE[1]))) if self.donor else iter(())
        texture = Image.fromarray(next(elsewhere)[:, :] if self.donor else random.integers(0, 256, (8, 8, 3), np.uint8))
        for index, picture in enumerate(islice(_to_and_fro(self.source, self.span), len(self.boxes))):
            if self.tags["cut"][index]:
                other = Image.fromarray(next(elsewhere)[:, :])
                yield np.asarray(ImageOps.fit(other, (picture.shape[1], picture.shape[0]), Image.Resampling.BILINEAR))
            elif self.tags["blackout"][index]:
                yield random.integers(0, 4, picture.shape, np.uint8)  # a covered lens still has noise
            elif not np.isnan(self.covers[index, 0]):
                yield _covered(picture, self.covers[index], texture)
            elif self.pans[index]:
                yield _panned(picture, int(self.pans[index]), self.boxes[index])
            else:
                yield picture


def _to_and_fro(sequence: Sequence, span: range) -> Iterator[Picture]:
    legs = cycle([(span.start, span.stop, False), (span.start + 1, span.stop - 1, True)])
    return chain.from_iterable(sequence.footage.pictures(*leg) for leg in legs)


def _with_margin(boxes: Floats) -> Floats:
    margin = MARGIN * boxes[..., 2:] + 2
    return np.concatenate([boxes[..., :2] - margin, boxes[..., 2:] + 2 * margin], -1)


def _covered(picture: Picture, cover: Floats, texture: Image.Image) -> Pixels:
    x, y, w, h = cover.round().astype(int).tolist()
    image = Image.fromarray(picture[:, :])
    image.paste(ImageOps.fit(texture, (w, h), Image.Resampling.BILINEAR), (x, y))
    return np.asarray(image)


def _panned(picture: Picture, pan: int, box: Floats) -> Pixels:
    """The scene goes on past its edge as a mirror image, with the target painted out of it."""
    pixels = picture[:, :]
    height, width = pixels.shape[:2]
    x, y, w, h = _with_margin(box)
    left, right = np.clip([x, x + w + 1], 0, width).astype(int)
    top, bottom = np.clip([y, y + h + 1], 0, height).astype(int)
    empty = pixels.copy()
    beside = [column for column in (left - 1, right) if 0 <= column < width]
    ends = pixels[top:bottom, beside] if beside else np.full((1, 1, 3), 128, np.uint8)
    across = np.linspace(0, 1, right - left, dtype=np.float32)[:, None]
    empty[top:bottom, left:right] = ends[:, :1] * (1 - across) + ends[:, -1:] * across
    columns = (np.arange(width) - pan) % (2 * width)
    return np.concatenate([pixels, empty[:, ::-1]], 1).take(columns, 1)


def _usable_span(sequence: Sequence, size: tuple[int, int]) -> range:
    """The longest stretch in which the target is known to be in sight."""
    centres = sequence.boxes[:, :2] + sequence.boxes[:, 2:] / 2
    in_frame = np.asarray(((centres > 0) & (centres < size)).all(1))
    for usable in (in_frame & ~sequence.tags.get("occlusion", np.False_), in_frame):
        spans = [span for span in runs_of(usable) if len(span) >= SHORTEST_SOURCE]
        if spans:
            return max(spans, key=len)
    raise InputError(f"the long-term test needs {SHORTEST_SOURCE} labelled frames in a row")


def _choose_donor(sequence: Sequence, dataset: list[Sequence], random: "np.random.Generator") -> Sequence | None:
    """Names that differ only in their numbers, such as BlurCar1 and BlurCar2, often show the same object."""

    def family(each: Sequence) -> str:
        return re.sub(r"[\d_.-]+$", "", each.name.rpartition("/")[2]).casefold()

    own_files = sequence.footage.files()[:1]
    others = [dataset[index] for index in random.permutation(len(dataset))]
    for other in sorted(others, key=lambda other: family(other) == family(sequence)):
        try:
            if other.footage.files()[0].resolve() != own_files[0].resolve() and next(other.frames(0, 1)) is not None:
                return other
        except InputError:
            continue  # it is reported under its own name
    return None


def _plan_pans(boxes: Floats, away: slice, width: int) -> Floats:
    """Out through the nearer side, and back in through the other."""
    left, _, w, _ = _with_margin(boxes).T
    past_left, past_right = np.floor(-left - w), np.ceil(width - left)
    goes_left = -past_left[away.start] < past_right[away.start]
    out, back = (past_left, past_right) if goes_left else (past_right, past_left)
    pans = np.zeros(len(boxes))
    leaving, middle = slice(away.start - PAN_OUT, away.start), (away.start + away.stop) // 2
    pans[leaving] = out[leaving] * np.linspace(0, 1, PAN_OUT + 2)[1:-1]
    pans[away.start : middle], pans[middle : away.stop] = out[away.start : middle], back[middle : away.stop]
    # It comes to rest a tenth of the frame inside, and from there moves as it did, as long as it stays in the frame.
    rest = slice(away.stop, None)
    settled = back[away.stop] + np.sign(out - back)[away.stop] * (w[away.stop] + width / 10)
    inside = np.minimum(
        np.maximum(settled, np.ceil(-boxes[rest, 0])), np.floor(width - boxes[rest, 0] - boxes[rest, 2])
    )
    arrived = np.minimum(np.arange(1, len(inside) + 1) / PAN_IN, 1)
    pans[rest] = back[rest] * (1 - arrived) + inside * arrived
    return pans


def splice(sequence: Sequence, dataset: list[Sequence]) -> Sequence:
    """About 300 frames with one event of each kind, the same on every call. Cuts need other footage in `dataset`."""
    random = np.random.default_rng(zlib.crc32(sequence.name.encode()))
    width, height = sequence.size()
    span = _usable_span(sequence, (width, height))
    donor = _choose_donor(sequence, dataset, random)
    kinds = [str(kind) for kind in random.permutation(EVENTS[:-1]) if donor or kind != "cut"]
    count, absences = LEAD_IN, {}
    for kind in [*kinds, "exit"]:  # last, since the picture stays moved after it
        before, after = {"occluder": (SLIDE, SLIDE), "exit": (PAN_OUT, PAN_IN)}.get(kind, (0, 0))
        absences[kind] = slice(count + before, count + before + int(random.integers(*ABSENCE)))
        count = absences[kind].stop + after + IN_VIEW
    boxes = sequence.boxes[list(islice(cycle([*span, *span[-2:0:-1]]), count))]
    tags = {kind: np.zeros(count, bool) for kind in (*EVENTS, PARTLY_HIDDEN)}
    for kind, frames in absences.items():
        tags[kind][frames] = True

    hidden = absences["occluder"]
    passing = slice(hidden.start - SLIDE, hidden.stop + SLIDE)
    sides = _with_margin(boxes[passing])[:, 2:].max(0)
    slide = np.arange(1, SLIDE + 1) / (SLIDE + 1)
    covers = np.full((count, 4), np.nan)
    covers[passing, :2], covers[passing, 2:] = boxes[passing, :2] + (boxes[passing, 2:] - sides) / 2, sides
    offsets = np.concatenate([-slide[::-1], np.zeros(hidden.stop - hidden.start), slide])
    covers[passing, 0] += offsets * sides[0] * random.choice([-1, 1])
    tags[PARTLY_HIDDEN][passing] = offsets != 0

    pans = _plan_pans(boxes, absences["exit"], width).round().astype(int)
    truth = boxes + pans[:, None] * [1, 0, 0, 0]
    in_frame = [np.minimum(each[:, 0] + each[:, 2], width) - np.maximum(each[:, 0], 0) for each in (boxes, truth)]
    tags[PARTLY_HIDDEN] |= (in_frame[1] < in_frame[0] - 0.01) & ~tags["exit"]
    truth[np.any(list(tags.values()), 0)] = np.nan
    footage = Spliced(sequence, span, donor, boxes, tags, covers, pans)
    return Sequence(sequence.name, truth, footage, tags=tags, sets=sequence.sets, stated_size=(width, height))
