"""Photos with boxes and masks, for training: `boxes.csv` collections, zipped or not, and PASCAL VOC."""

import csv
import io
import os
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.boxes import Box, as_box
from followspot.crops import Pixels, as_picture, to_rgb
from followspot.datasets.regions import read_text
from followspot.datasets.voc_xml import read_objects
from followspot.errors import InputError
from followspot.text import as_text, check_file_size

_COLUMNS = ("image", "x", "y", "w", "h", "label", "difficult", "mask_value")


class StillObject(NamedTuple):
    box: Box
    label: str
    difficult: bool
    mask_value: int | None  # the object's pixels in the still's mask have this value


@dataclass(frozen=True, slots=True)
class Still:
    name: str  # the image's path inside `source`
    objects: tuple[StillObject, ...]
    source: Path  # a folder or a zip
    mask_name: str | None = None

    def image(self) -> Pixels:
        return to_rgb(as_picture(self._open(self.name)))

    def mask(self) -> NDArray[np.uint8] | None:
        """A label for each pixel, or None if the still has no mask."""
        if self.mask_name is None:
            return None
        mask = self._open(self.mask_name)
        return np.asarray(mask if mask.mode in ("L", "P") else mask.convert("L"))

    def _open(self, name: str) -> Image.Image:
        try:
            if self.source.is_dir():
                data = (self.source / name).read_bytes()
            else:
                data = _archive(self.source, os.getpid()).read(name)
            image = Image.open(io.BytesIO(data))
            image.load()
        except (KeyError, FileNotFoundError):
            raise InputError(f"{self.source} has no {name}") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{name} in {self.source} is not a readable image") from None
        return image


@lru_cache(maxsize=64)
def _archive(path: Path, process: int) -> zipfile.ZipFile:
    """One handle for each process: forked loaders would otherwise move each other's file position."""
    return zipfile.ZipFile(path)


def _from_table(source: Path, table: str, text: str) -> list[Still]:
    rows = csv.DictReader(io.StringIO(text, newline=None), skipinitialspace=True)
    if missing := [column for column in _COLUMNS[:5] if column not in (rows.fieldnames or ())]:
        raise InputError(f"{source / table} has no column {missing[0]!r}; its header is {','.join(_COLUMNS)}")
    prefix = table.removesuffix("boxes.csv")
    objects = defaultdict(list)
    for row in rows:
        if not any(row.values()):
            continue
        try:
            box = as_box([row[column] for column in "xywh"])
            value = int(row["mask_value"]) if row.get("mask_value") else None
            difficult = bool(int(row.get("difficult") or 0))
        except ValueError as error:
            raise InputError(f"{source / table}, line {rows.line_num}: {error}") from None
        objects[prefix + row["image"]].append(StillObject(box, row.get("label") or "", difficult, value))
    stills = []
    for name, found in objects.items():
        has_mask = any(item.mask_value is not None for item in found)
        stills.append(Still(name, tuple(found), source, name.rpartition(".")[0] + ".png" if has_mask else None))
    return stills


def read_zip(path: Path) -> list[Still]:
    try:
        with zipfile.ZipFile(path) as archive:
            tables = [entry for entry in archive.infolist() if entry.filename.rpartition("/")[2] == "boxes.csv"]
            check_file_size(sum(entry.file_size for entry in tables))
            texts = {entry.filename: as_text(archive.read(entry)).read() for entry in tables}
    except Exception as error:  # zipfile passes on whatever its decompressors and its own parsing raise
        raise InputError(f"{path} is not a readable zip: {error}") from None
    return [still for name, text in texts.items() for still in _from_table(path, name, text)]


def read_table_folder(folder: Path) -> list[Still]:
    return _from_table(folder, "boxes.csv", read_text(folder / "boxes.csv"))


def read_voc(folder: Path) -> list[Still]:
    stills = []
    for file in sorted((folder / "Annotations").glob("[!.]*.xml")):
        mask = f"SegmentationObject/{file.stem}.png"
        has_mask = (folder / mask).is_file()
        objects = tuple(
            StillObject(item.box, item.label, item.difficult, number if has_mask else None)
            for number, item in enumerate(read_objects(file, origin=1), 1)  # masks number the objects in file order
            if item.box.w > 0 and item.box.h > 0
        )
        if objects:
            stills.append(Still(f"JPEGImages/{file.stem}.jpg", objects, folder, mask if has_mask else None))
    return stills
