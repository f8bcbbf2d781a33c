"""Layouts with frames in one tree and annotations in another: UAV123, ALOV++, ImageNet VID and DAVIS."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from followspot.datasets.folders import facts, read_target
from followspot.datasets.footage import Recording
from followspot.datasets.regions import bounds, read_rows
from followspot.datasets.sequence import Sequence
from followspot.datasets.voc_xml import read_objects
from followspot.errors import InputError

_ALOV_ANNOTATIONS = "alov300++_rectangleAnnotation_full"


def read_uav123(folder: Path, entries: set[str]) -> list[Sequence] | None:
    """The dataset's own folder gives UAV123; `anno/UAV20L` gives the long sequences cut from the same footage."""
    if {"anno", "data_seq"} <= entries:
        root, annotations = folder, _inner(folder / "anno")
    elif folder.parent.name == "anno" and (folder.parent.parent / "data_seq").is_dir():
        root, annotations = folder.parent.parent, folder
    else:
        return None
    frames = _inner(root / "data_seq")
    step = 3 if "10fps" in root.name + frames.name else 1
    sequences = []
    for file in sorted(annotations.glob("[!.]*.txt")):
        footage = frames / re.sub(r"_\d+$", "", file.stem)
        sequence = read_target(file.stem, file, footage, "uav123", origin=1)
        if row := facts("uav123.csv").get(file.stem):
            first, last = ((int(row[end]) - 1) // step + 1 for end in ("first", "last"))
            sequence = replace(sequence, footage=Recording(footage, file, len(sequence), range(first, last + 1)))
        sequences.append(sequence)
    return sequences


def _inner(folder: Path) -> Path:
    return next((folder / name for name in ("UAV123", "UAV123_10fps") if (folder / name).is_dir()), folder)


def _from_labelled_frames(name: str, boxes_at: dict, frames: Path, truth: Path, benchmark: str) -> Sequence:
    """From the first image number with a box to the last."""
    numbers = range(min(boxes_at), max(boxes_at) + 1)
    boxes = np.full((len(numbers), 4), np.nan)
    boxes[np.array(list(boxes_at)) - numbers.start] = list(boxes_at.values())
    boxes[~(boxes[:, 2:] > 0).all(1)] = np.nan
    return Sequence(name, boxes, Recording(frames, truth, len(numbers), numbers), benchmark)


def read_alov(folder: Path, entries: set[str]) -> list[Sequence] | None:
    if not {"imagedata++", _ALOV_ANNOTATIONS} <= entries:
        return None
    sequences = []
    for file in sorted((folder / _ALOV_ANNOTATIONS).glob("*/[!.]*.ann")):
        rows, _ = read_rows(file, (9,), "a frame number and four corners")
        if not ((rows[:, 0] >= 0) & (rows[:, 0] < 1e7)).all():
            raise InputError(f"{file} has a line that does not start with a frame number")
        boxes_at = dict(zip(rows[:, 0].astype(int).tolist(), bounds(rows[:, 1:] - 1), strict=True))
        frames = folder / "imagedata++" / file.parent.name / file.stem
        sequences.append(_from_labelled_frames(file.stem, boxes_at, frames, file, "alov"))
    return sequences


def read_imagenet_vid(folder: Path, entries: set[str]) -> list[Sequence] | None:
    annotations = folder / "Annotations" / "VID"
    if "Annotations" not in entries or not annotations.is_dir():
        return None
    tracks: dict[tuple[Path, str], dict] = defaultdict(dict)
    for file in sorted(annotations.rglob("[0-9]*.xml")):
        for item in read_objects(file, origin=0):
            tracks[file.parent, item.track][int(file.stem)] = item.box
    sequences = []
    for (video, track), boxes_at in tracks.items():
        inside = video.relative_to(annotations)
        frames = folder / "Data" / "VID" / inside
        sequence = _from_labelled_frames(f"{video.name}.{track}", boxes_at, frames, video, "imagenet-vid")
        sequences.append(replace(sequence, sets=inside.parts[:1]))
    return sequences


def read_davis(folder: Path, entries: set[str]) -> list[Sequence] | None:
    if not {"Annotations", "JPEGImages"} <= entries or not (folder / "Annotations" / "480p").is_dir():
        return None
    sequences = []
    for video in sorted((folder / "Annotations" / "480p").glob("[!.]*")):
        objects: dict[int, dict] = defaultdict(dict)
        for file in sorted(video.glob("[0-9]*.png")):
            with Image.open(file) as image:
                mask = np.atleast_3d(np.asarray(image))[..., 0]
            for value in (np.flatnonzero(np.bincount(mask.ravel())[1:]) + 1).tolist():
                if value < 255 or image.mode != "P":  # in a palette, 255 marks pixels to ignore
                    left, top, right, bottom = Image.fromarray(mask == value).getbbox() or (0, 0, 0, 0)
                    objects[value][int(file.stem)] = left, top, right - left, bottom - top
        frames = folder / "JPEGImages" / "480p" / video.name
        for value, boxes_at in objects.items():
            name = f"{video.name}.{value}" if len(objects) > 1 else video.name
            sequences.append(_from_labelled_frames(name, boxes_at, frames, video, "davis"))
    return sequences
