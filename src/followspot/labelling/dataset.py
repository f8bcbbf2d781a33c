"""Labelling clips into a folder of sequences, resumably.

Each clip gets a folder `NAME-HASH` with a `labels.json`, and in it a sequence `NAME-HASH@FRAME` for each shot.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from followspot.errors import InputError
from followspot.fingerprints import fingerprint
from followspot.labelling.shots import Shot, shots
from followspot.labelling.teacher import Teacher
from followspot.networks.detr import DETR
from followspot.networks.sam import SAM
from followspot.outputs import replacing
from followspot.video import Video, open_video

VIDEO_SUFFIXES = re.compile(r"\.(mp4|mov|mkv|avi|webm|m4v|mpe?g|mts|m2ts|ts|wmv|flv|gif|ogv|3gp)", re.IGNORECASE)
VERSION = 1


@dataclass
class Labels:
    """A clip's `labels.json`: what made the labels, and how far it has got."""

    clip: str
    teacher: list[str]
    origin: str = "model-labelled"
    version: int = VERSION
    tracks: int = 0
    next_frame: int = 0
    finished: bool = False


@dataclass
class Outcome:
    clips: int = 0
    tracks: int = 0
    failures: list[str] = field(default_factory=list)  # a line for each clip that could not be read


def label_clips(
    videos: Iterable[Path],
    folder: Path,
    segmenter: str = SAM,
    detector: str = DETR,
    advance: Callable[[int, int], None] = lambda done, total: None,
    report: Callable[[str], None] = lambda line: None,
) -> Outcome:
    """Labels clips, and the clips in folders, that `folder` does not hold yet. It goes on past a bad clip."""
    clips, outcome = list(dict.fromkeys(_clips(videos))), Outcome()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write {folder}: it is not a folder")
    teacher = cache(lambda: Teacher(segmenter, detector))
    for number, clip in enumerate(clips):
        advance(number, len(clips))
        try:
            video = open_video(clip, threads=1)
            own = folder / _name(video, clip)
        except InputError as error:
            outcome.failures.append(str(error))
            report(f"Skipped: {error}")
            continue
        record = own / "labels.json"
        labels = _read(record) if record.exists() else Labels(clip.name, [segmenter, detector])
        if not labels.finished:
            teacher()  # a missing model ends the run, where a bad clip does not
            try:
                _label(video, teacher(), record, labels)
            except InputError as error:
                outcome.failures.append(str(error))
                report(f"Skipped the rest: {error}")
        outcome.clips += labels.finished
        outcome.tracks += labels.tracks
    return outcome


def _clips(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the videos in it, at any depth; one without any is a clip made of images."""
    for path in paths:
        inside = sorted(path.rglob("[!.]*")) if path.is_dir() else []
        yield from [each for each in inside if VIDEO_SUFFIXES.fullmatch(each.suffix)] or [path]


def _name(video: Video, clip: Path) -> str:
    """By content, so that clips of one name stay apart and a changed clip is labelled again."""
    if not video.files:
        raise InputError(f"{video.name} is live; record it to a file first")
    return f"{clip.resolve().stem.lstrip('._')[:60]}-{fingerprint(video.files, by_content=True)[:8]}"


def _label(video: Video, teacher: Teacher, record: Path, labels: Labels) -> None:
    record.parent.mkdir(parents=True, exist_ok=True)
    for shot in shots(video, labels.next_frame):
        if tracks := teacher.label(shot.images):
            _write_sequence(record.with_name(f"{record.parent.name}@{shot.numbers[0]}"), shot, tracks)
        labels.tracks += len(tracks)
        labels.next_frame = shot.numbers[-1] + 1
        _write(record, labels)
    labels.finished = True
    _write(record, labels)


def _write_sequence(folder: Path, shot: Shot, tracks: list[np.ndarray]) -> None:
    hidden = folder.with_name(".partial")  # readers pass over it until it is whole
    shutil.rmtree(hidden, ignore_errors=True)
    (hidden / "img").mkdir(parents=True)
    for number, image in enumerate(shot.images):
        Image.fromarray(image).save(hidden / "img" / f"{number:02}.jpg", quality=92)
    for number, boxes in enumerate(tracks, 1):
        np.savetxt(hidden / f"groundtruth.{number}.txt", boxes, "%.1f", ",")
    shutil.rmtree(folder, ignore_errors=True)
    hidden.rename(folder)


def _read(record: Path) -> Labels:
    try:
        labels = Labels(**json.loads(record.read_bytes()))
    except (TypeError, ValueError):
        raise InputError(f"{record} is damaged; delete its folder to label that clip again") from None
    if labels.version != VERSION:
        raise InputError(f"{record} is from a newer followspot")
    return labels


def _write(record: Path, labels: Labels) -> None:
    with replacing(record) as partial:
        partial.write_text(json.dumps(asdict(labels), indent=2), encoding="utf-8")
