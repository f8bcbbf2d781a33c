"""Layouts with a folder for each sequence and its ground truth inside: plain, OTB, VOT, GOT-10k and LaSOT."""

import csv
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from followspot.datasets.footage import Recording
from followspot.datasets.regions import Flags, read_numbers, read_regions, read_text
from followspot.datasets.sequence import Sequence
from followspot.errors import InputError

_TRUTH_FILE = re.compile(r"groundtruth(_rect)?(\.\d+)?\.txt")
_VIDEO_FILE = re.compile(r".*\.(mp4|mov|mkv|avi|webm|m4v|mpg)", re.IGNORECASE)
_IMAGE_FOLDERS = ("img", "color", "ir")
_TIGER1_SHORTENED = 349  # many results leave out its first five frames


@cache
def facts(table: str) -> dict[str, dict[str, str]]:
    """What a benchmark's makers published beside its folders, by sequence."""
    return {row["name"]: row for row in csv.DictReader(read_text(Path(__file__).with_name(table)).splitlines())}


def read_target(name: str, truth_file: Path, footage: Path, benchmark: str, origin: int) -> Sequence:
    regions = read_regions(truth_file)
    boxes = regions.boxes - (origin, origin, 0, 0)
    boxes[~((boxes[:, 2] > 0) & (boxes[:, 3] > 0))] = np.nan
    if np.isnan(boxes[:, 0]).all():
        raise InputError(f"{truth_file} has no line with a box")
    polygons = None if regions.polygons is None else regions.polygons - origin
    return Sequence(name, boxes, Recording(footage, truth_file, len(boxes)), benchmark, origin, polygons)


def read_sequence_folder(folder: Path, entries: set[str]) -> list[Sequence] | None:
    truth_files = sorted(filter(_TRUTH_FILE.fullmatch, entries))
    if not truth_files:
        return None
    if len(truth_files) > 1:  # OTB's Human4 has an empty file beside the real one
        truth_files = [name for name in truth_files if read_text(folder / name).strip()] or truth_files
    videos = sorted(filter(_VIDEO_FILE.fullmatch, entries))
    candidates = ["video.mp4", *_IMAGE_FOLDERS, *(videos if len(videos) == 1 else ())]
    footage = folder / next((name for name in candidates if name in entries), "")
    benchmark = _recognise(folder, entries, truth_files[0])
    origin, complete = _BENCHMARKS[benchmark]
    sequences = []
    for file in truth_files:
        number = "".join(Path(file).suffixes[:-1]) if len(truth_files) > 1 or benchmark != "otb" else ""
        sequence = read_target(folder.name + number, folder / file, footage, benchmark, origin)
        sequences.append(_with_otb_facts(complete(sequence, folder, entries), folder.name))
    return sequences


def _recognise(folder: Path, entries: set[str], truth_file: str) -> str:
    if truth_file.startswith("groundtruth_rect"):
        return "otb"
    if entries & {"full_occlusion.txt", "out_of_view.txt"}:
        return "lasot"
    if entries & {"meta_info.ini", "cover.label"} or folder.name.startswith("GOT-10k_"):
        return "got10k"
    if entries & {"sequence", "color"} or any(name.endswith((".tag", ".label")) for name in entries):
        return "vot"
    return "plain"


def _read_flags(path: Path, count: int, *, may_stop_early: bool = False) -> Flags:
    values = read_numbers(path)
    if len(values) > count or (len(values) < count and not may_stop_early):
        raise InputError(f"{path} has {len(values)} values, but the ground truth beside it has {count} lines")
    return np.concatenate([values > 0, np.zeros(count - len(values), bool)])


def _with_otb_facts(sequence: Sequence, video: str) -> Sequence:
    row = facts("otb.csv").get(video)
    if row is None or not isinstance(sequence.footage, Recording):
        return sequence
    numbers = range(int(row["first"]), int(row["last"]) + 1)
    # Other datasets use some of the same names for other footage.
    if len(sequence) != len(numbers) and (video, len(sequence)) != ("Tiger1", _TIGER1_SHORTENED):
        return sequence
    return replace(
        sequence,
        footage=replace(sequence.footage, numbers=numbers[-len(sequence) :]),
        attributes=tuple(row["attributes"].split()),
        sets=tuple(row["sets"].split()),
    )


def _with_size_and_tags(sequence: Sequence, folder: Path, entries: set[str]) -> Sequence:
    files = sorted(folder / name for name in entries if name.endswith((".tag", ".label")))
    tags = {file.stem: _read_flags(file, len(sequence), may_stop_early=True) for file in files}
    size = _size(folder / "size.txt", r"\A\W*(\d+)\D+(\d+)") if "size.txt" in entries else None
    return replace(sequence, tags=tags, stated_size=size)


def _size(path: Path, pattern: str) -> tuple[int, int]:
    found = re.search(pattern, read_text(path))
    if found is None:
        raise InputError(f"{path} does not give the frames' width and height")
    return int(found[1]), int(found[2])


def _got10k(sequence: Sequence, folder: Path, entries: set[str]) -> Sequence:
    if len(sequence) == 1:  # the test set, whose other boxes only its server has
        count = max(1, sum(name.endswith(".jpg") for name in entries))
        boxes = np.pad(sequence.boxes, ((0, count - 1), (0, 0)), constant_values=np.nan)
        return replace(sequence, boxes=boxes, footage=Recording(folder, folder / "groundtruth.txt", count))
    if "cover.label" in entries:
        sequence.boxes[~_read_flags(folder / "cover.label", len(sequence))] = np.nan
    if "meta_info.ini" not in entries:
        return sequence
    return replace(sequence, stated_size=_size(folder / "meta_info.ini", r"resolution: *\((\d+), *(\d+)\)"))


def _lasot(sequence: Sequence, folder: Path, entries: set[str]) -> Sequence:
    for name in entries & {"full_occlusion.txt", "out_of_view.txt"}:
        sequence.boxes[_read_flags(folder / name, len(sequence))] = np.nan
    test_list = folder.parent.parent / "testing_set.txt"
    if not test_list.is_file():
        return sequence
    return replace(sequence, sets=("test" if folder.name in read_text(test_list).split() else "train",))


# What each benchmark calls the first pixel, and what reads the rest of its folder.
_BENCHMARKS = {
    "plain": (0, _with_size_and_tags),
    "otb": (1, _with_size_and_tags),
    "vot": (0, _with_size_and_tags),
    "got10k": (0, _got10k),
    "lasot": (1, _lasot),
}
