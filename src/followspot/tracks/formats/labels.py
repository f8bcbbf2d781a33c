"""Labels for training: COCO video and YOLO."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from followspot.errors import InputError
from followspot.trackers.base import State
from followspot.tracks.formats.plain_json import write_list
from followspot.tracks.formats.table import rounded
from followspot.tracks.model import Tracks
from followspot.video import Video

_CLASS_LIST = "classes.txt"


def _image_names(video: Video) -> list[str]:
    """A folder's own names, or those that CVAT gives to a video's frames."""
    files = video.files
    if video.path and video.path.is_dir() and len({file.stem for file in files} - {"classes"}) == video.count:
        return [file.name for file in files]
    return [f"frame_{frame:06d}.jpg" for frame in range(video.count)]


def _class_numbers(labels: Mapping[str, str]) -> dict[str, int]:
    return {label: number for number, label in enumerate(dict.fromkeys(labels.values()))}


def write_coco(tracks: Tracks, file: TextIO, video: Video, labels: Mapping[str, str]) -> None:
    """With the spellings of both CocoVID and TAO."""
    numbers, classes, names = tracks.numbered(), _class_numbers(labels), _image_names(video)
    size = {"width": video.width, "height": video.height}
    category = {name: classes[label] + 1 for name, label in labels.items()}
    clip = {"id": 1, "name": Path(video.name).name, "fps": video.fps, **size}
    frames = np.unique(np.concatenate([track.frames for track in tracks.tracks])).tolist()

    def annotations() -> Iterator[dict[str, Any]]:
        for serial, row in enumerate(tracks.found().rows(), 1):
            box = rounded(row)
            yield {
                "id": serial,
                "image_id": row.frame + 1,
                "video_id": 1,
                "category_id": category[row.id],
                "instance_id": numbers[row.id],
                "track_id": numbers[row.id],
                "bbox": box,
                "area": round(box[2] * box[3], 2),
                "iscrowd": 0,
                "score": round(row.confidence, 3),
            }

    lists: dict[str, Iterable[Any]] = {
        "videos": [{**clip, "neg_category_ids": [], "not_exhaustive_category_ids": []}],
        "categories": ({"id": number + 1, "name": label} for label, number in classes.items()),
        "tracks": (
            {"id": numbers[name], "name": name, "category_id": category[name], "video_id": 1} for name in labels
        ),
        "images": (
            {"id": frame + 1, "video_id": 1, "file_name": names[frame], **size, "frame_id": frame, "frame_index": frame}
            for frame in frames
        ),
        "annotations": annotations(),
    }
    file.write('{"info": {"description": "followspot tracks"}, "licenses": []')
    for key, items in lists.items():
        file.write(f',\n"{key}": ')
        write_list(items, file)
    file.write("}\n")


def write_yolo(tracks: Tracks, folder: Path, video: Video, labels: Mapping[str, str]) -> None:
    """An empty file says that nothing is in view, so a frame whose targets are merely lost gets none."""
    classes, names = _class_numbers(labels), _image_names(video)
    (folder / _CLASS_LIST).write_text("".join(f"{label}\n" for label in classes), encoding="utf-8")
    for frame, group in groupby(tracks.rows(), key=lambda row: row.frame):
        rows, lines = list(group), []
        for row in rows:
            if row.box and row.state is not State.LOST:
                left, top, right, bottom = np.clip(np.divide(row.box.corners, (video.width, video.height) * 2), 0, 1)
                if left < right and top < bottom:
                    box = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
                    lines.append(f"{classes[labels[row.id]]} {' '.join(f'{value:.6f}' for value in box)}\n")
        if lines or all(row.state is State.ABSENT for row in rows):
            (folder / f"{Path(names[frame]).stem}.txt").write_text("".join(lines), encoding="utf-8")


@contextmanager
def replacing_labels(folder: Path, *, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
    """As `outputs.replacing`, for a folder. It replaces only one that holds YOLO labels and nothing else."""
    old = list(folder.iterdir()) if folder.is_dir() else []
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write {folder}: YOLO labels go into a folder, and this is a file")
    if old and not (folder / _CLASS_LIST in old and all(map(_is_label_file, old))):
        raise InputError(f"cannot write {folder}: it holds other files than YOLO labels; choose a new folder")
    for source in inputs:
        if old and source.resolve().parent == folder.resolve():
            raise InputError(f"cannot write {folder}: it would replace the input {source}")
    if old and not overwrite:
        raise InputError(f"{folder} exists; give --overwrite to replace it")
    target = folder.resolve()
    try:
        scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    try:
        (new := scratch / "new").mkdir()
        yield new
        if target.exists():
            target.rename(scratch / "old")
        new.rename(target)
    finally:
        if not target.exists() and (scratch / "old").exists():
            (scratch / "old").rename(target)
        shutil.rmtree(scratch)


def _is_label_file(file: Path) -> bool:
    if file.suffix != ".txt" or not file.is_file():
        return False
    return file.name == _CLASS_LIST or re.fullmatch(rb"[\d.\s]*", file.read_bytes()) is not None
