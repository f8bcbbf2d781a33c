"""COCO video, with the spellings of both CocoVID and TAO."""

from pathlib import Path
from typing import TextIO

import numpy as np

from followspot.formats.base import Export, Format, image_names, text_file, write_json
from followspot.targets import Row, numbered, rounded_box


def _write(export: Export, file: TextIO) -> None:
    tracks, video, classes = export.tracks, export.video, export.classes
    assert video
    numbers, names = numbered(tracks.names), image_names(video)
    size = {"width": video.width, "height": video.height}
    category = {name: classes[label] + 1 for name, label in export.labels.items()}
    clip = {"id": 1, "name": Path(video.name).name, "fps": video.fps, **size}

    def annotation(serial: int, row: Row) -> dict[str, object]:
        box = rounded_box(row)
        return {
            "id": serial,
            "image_id": row.frame + 1,
            "video_id": 1,
            "category_id": category[row.id],
            "instance_id": numbers[row.id],
            "track_id": numbers[row.id],
            "bbox": box,
            "area": round(box.w * box.h, 2),
            "iscrowd": 0,
            "score": round(row.confidence, 3),
        }

    document = {
        "info": {"description": "followspot tracks"},
        "licenses": [],
        "videos": [{**clip, "neg_category_ids": [], "not_exhaustive_category_ids": []}],
        "categories": [{"id": number + 1, "name": label} for label, number in classes.items()],
        "tracks": [{"id": numbers[key], "name": key, "category_id": category[key], "video_id": 1} for key in numbers],
        "images": (
            {"id": frame + 1, "video_id": 1, "file_name": names[frame], **size, "frame_id": frame, "frame_index": frame}
            for frame in np.unique(np.concatenate([track.frames for track in tracks.tracks])).tolist()
        ),
        "annotations": (annotation(*each) for each in enumerate(tracks.found().rows(), 1)),
    }
    write_json(document, file)


FORMAT = Format(".json", text_file, _write, needs_video=True, options=("label",))
