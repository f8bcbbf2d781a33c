"""COCO video, with the spellings of both CocoVID and TAO."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from followspot.formats.base import Export, Format, text_file, write_json
from followspot.formats.examples import OPTIONS, Example, Instance, clipped, examples
from followspot.targets import numbered
from followspot.targets.curves import Values


def _write(export: Export, file: TextIO) -> None:
    write_json(_document(export, list(examples(export))), file)


def _write_dataset(export: Export, folder: Path) -> None:
    video = export.video
    assert video
    parts: dict[str, list[Example]] = {}
    for example in examples(export, folder):
        in_view = list(filter(None, (clipped(instance, video) for instance in example.instances)))
        parts.setdefault(example.part, []).append(example._replace(instances=in_view))
    (folder / "annotations").mkdir()
    for part, members in parts.items():
        with (folder / "annotations" / f"instances_{part}.json").open("w", encoding="utf-8") as file:
            write_json(_document(export, members), file)


def _document(export: Export, members: Sequence[Example]) -> dict[str, object]:
    video = export.video
    assert video
    numbers = numbered(export.tracks.names)
    size = {"width": video.width, "height": video.height}
    category = {name: number + 1 for name, number in export.class_numbers.items()}
    clip = {"id": 1, "name": Path(video.name).name, "fps": video.fps, **size}

    def image(place: int, example: Example) -> dict[str, object]:
        """CocoVID's readers take `frame_id` for a place in the list of images."""
        frames = {"frame_id": place, "frame_index": example.frame}
        return {"id": example.frame + 1, "video_id": 1, "file_name": example.file_name, **size, **frames}

    def annotation(serial: int, instance: Instance) -> dict[str, object]:
        row, box, polygons = instance
        return {
            "id": serial,
            "image_id": row.frame + 1,
            "video_id": 1,
            "category_id": category[row.id],
            "instance_id": numbers[row.id],
            "track_id": numbers[row.id],
            "bbox": box,
            "segmentation": [polygon.ravel().tolist() for polygon in polygons],
            "area": round(box.w * box.h if export.shape == "box" else sum(map(_area, polygons)), 2),
            "iscrowd": 0,
            "score": round(row.confidence, 3),
        }

    instances = (instance for example in members for instance in example.instances)
    return {
        "info": {"description": "followspot tracks"},
        "licenses": [],
        "videos": [{**clip, "neg_category_ids": [], "not_exhaustive_category_ids": []}],
        "categories": [{"id": number + 1, "name": label} for label, number in export.classes.items()],
        "tracks": [{"id": numbers[key], "name": key, "category_id": category[key], "video_id": 1} for key in numbers],
        "images": (image(*each) for each in enumerate(members)),
        "annotations": (annotation(*each) for each in enumerate(instances, 1)),
    }


def _area(polygon: Values) -> float:
    x, y = polygon.T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2


FORMAT = Format(".json", text_file, _write, write_dataset=_write_dataset, needs_video=True, options=OPTIONS)
