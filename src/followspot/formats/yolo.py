"""YOLO labels: a folder with a file for each frame."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np

from followspot.errors import InputError, naming_when_full
from followspot.formats.base import Export, Format, image_names
from followspot.outputs import copy_permissions
from followspot.targets import State

_CLASS_LIST = "classes.txt"


def _write(export: Export, folder: Path) -> None:
    """An empty file says that nothing is in view, so a frame whose targets are merely lost gets none."""
    tracks, video, classes, labels = export.tracks, export.video, export.classes, export.labels
    assert video
    names = image_names(video)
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
def _replacing_labels(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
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
        raise InputError(f"{folder} exists; give `overwrite` to replace it")
    target = folder.resolve()
    try:
        scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    try:
        (new := scratch / "new").mkdir()
        with naming_when_full(folder):
            yield new
        if target.exists():
            if not old and any(target.iterdir()):
                raise InputError(f"another program has written {folder} meanwhile; choose a new folder")
            for file in new.iterdir() if old else ():
                copy_permissions(target / (file.name if (target / file.name).exists() else _CLASS_LIST), file)
            copy_permissions(target, new)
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


FORMAT = Format("", _replacing_labels, _write, needs_video=True, options=("label",))
