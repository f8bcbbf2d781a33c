"""YOLO labels: a folder with a file for each frame, or a whole dataset."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np

from followspot.formats.base import Export, Format
from followspot.formats.examples import OPTIONS, Example, clipped, examples
from followspot.formats.folders import replacing_folder
from followspot.targets.curves import Values

_CLASS_LIST = "classes.txt"


def _write(export: Export, folder: Path) -> None:
    (folder / _CLASS_LIST).write_text("".join(f"{label}\n" for label in export.classes), encoding="utf-8")
    numbers = export.class_numbers
    for example in examples(export):
        _write_labels(export, example, numbers, folder)


def _write_dataset(export: Export, folder: Path) -> None:
    """With no `path`, Ultralytics looks for the images beside data.yaml, so the folder can be moved."""
    numbers = export.class_numbers
    for example in examples(export, folder):
        (labels := folder / "labels" / example.part).mkdir(parents=True, exist_ok=True)
        _write_labels(export, example, numbers, labels)
    names = json.dumps(list(export.classes), ensure_ascii=False)  # which is YAML too
    text = f"train: images/train\nval: images/val\nnc: {len(export.classes)}\nnames: {names}\n"
    (folder / "data.yaml").write_text(text, encoding="utf-8")


def _write_labels(export: Export, example: Example, numbers: dict[str, int], folder: Path) -> None:
    """An empty file says that nothing is in view."""
    video, lines = export.video, []
    assert video
    for row, box, polygons in filter(None, (clipped(instance, video) for instance in example.instances)):
        points = np.array([box.centre, box[2:]]) if export.shape == "box" else _joined(polygons)
        shares = (points / (video.width, video.height)).ravel().tolist()
        lines.append(f"{numbers[row.id]} {' '.join(f'{value:.6f}' for value in shares)}\n")
    (folder / f"{Path(example.file_name).stem}.txt").write_text("".join(lines), encoding="utf-8")


def _joined(polygons: list[Values]) -> Values:
    """YOLO has one polygon for an object, so its parts are linked there and back where they are nearest."""
    whole, *rest = polygons
    for part in rest:
        distances = np.linalg.norm(whole[:, None] - part, axis=2)
        here, there = np.unravel_index(distances.argmin(), distances.shape)
        whole = np.vstack([whole[: here + 1], part[there:], part[: there + 1], whole[here:]])
    return whole


def _holds_only_labels(folder: Path) -> bool:
    return (folder / _CLASS_LIST).exists() and all(map(_is_label_file, folder.iterdir()))


def _is_label_file(file: Path) -> bool:
    if file.suffix != ".txt" or not file.is_file():
        return False
    return file.name == _CLASS_LIST or re.fullmatch(rb"[\d.\s]*", file.read_bytes()) is not None


_open = partial(replacing_folder, holds="YOLO labels", is_ours=_holds_only_labels)
FORMAT = Format("", _open, _write, write_dataset=_write_dataset, needs_video=True, options=OPTIONS)
