"""Runs in .venv-consumers: reads a folder of exports with the real tools, and writes what they found to read.json."""

import json
import sys
from pathlib import Path

import datumaro
import motmetrics
import supervision
from pycocotools.coco import COCO

sys.path.append(str(Path(__file__).parents[2] / "src"))
import followspot

folder = Path(sys.argv[1])
read, names = {}, {}


def boxes_of(frame, detections):
    pairs = zip(detections.class_id.tolist(), detections.xyxy.tolist(), strict=True)
    return [[frame, number, x, y, right - x, bottom - y] for number, (x, y, right, bottom) in pairs]


table = motmetrics.io.loadtxt(folder / "mot.txt", fmt="mot15-2D")
read["motmetrics"] = [
    [frame - 1, number - 1, row.X, row.Y, row.Width, row.Height] for (frame, number), row in table.iterrows()
]

dataset = datumaro.Dataset.import_from(str(folder / "cvat.xml"), "cvat")
names["datumaro"] = [label.name for label in dataset.categories()[datumaro.AnnotationType.label]]
read["datumaro"] = [
    [item.attributes["frame"], box.label, *map(float, box.get_bbox())]
    for item in dataset
    for box in item.annotations
    if not box.attributes["outside"]
]

coco = COCO(folder / "coco.json")
names["pycocotools"] = [category["name"] for category in coco.loadCats(coco.getCatIds())]
read["pycocotools"] = [
    [coco.imgs[box["image_id"]]["frame_index"], box["instance_id"] - 1, *box["bbox"]]
    for box in coco.loadAnns(coco.getAnnIds())
]

read["areas"] = [
    [int(each.annToMask(shape).sum()), shape["area"]]
    for each in (coco, COCO(folder / "ovals.json"))
    for shape in each.anns.values()
]
for name, kind in ("coco", "coco_instances"), ("yolo", "yolo"):
    read[f"{name} dataset"] = [
        [item.subset, int(item.id[-6:]), *item.media.data.shape[:2], len({each.label for each in item.annotations})]
        for item in datumaro.Dataset.import_from(str(folder / f"{name}-dataset"), kind)
    ]

classes = (folder / "yolo" / "classes.txt").read_text(encoding="utf-8").splitlines()
(folder / "data.yaml").write_text(json.dumps({"names": classes}))
yolo = supervision.DetectionDataset.from_yolo(*(str(folder / name) for name in ("images", "yolo", "data.yaml")))
names["yolo"] = yolo.classes
read["yolo"] = [box for path, _, found in yolo for box in boxes_of(int(Path(path).stem[-6:]), found)]

frames = list(followspot.detections(followspot.read_tracks(folder / "csv.csv").rows()))
names["detections"] = frames[0].data["class_name"].tolist()
read["detections"] = [box for frame, found in enumerate(frames) for box in boxes_of(frame, found)]

(folder / "read.json").write_text(json.dumps({**read, "names": names}))
