"""The annotation files of PASCAL VOC, which ImageNet VID borrowed."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from followspot.boxes import Box
from followspot.errors import InputError


class Labelled(NamedTuple):
    box: Box
    label: str
    difficult: bool
    track: str


def read_objects(path: Path, origin: int) -> list[Labelled]:
    """`origin` is the number of the first pixel. Both corners are inside the object."""
    objects = []
    try:
        for item in ElementTree.parse(path).findall("object"):
            left, top, right, bottom = (
                float(item.findtext(f"bndbox/{side}", f"no {side}")) for side in ("xmin", "ymin", "xmax", "ymax")
            )
            box = Box(left - origin, top - origin, right - left + 1, bottom - top + 1)
            label, difficult, track = (item.findtext(tag, "").strip() for tag in ("name", "difficult", "trackid"))
            objects.append(Labelled(box, label, difficult == "1", track))
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path} is not a VOC annotation: {error}") from None
    return objects
