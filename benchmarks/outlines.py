"""How good and how quick outlines are: python benchmarks/outlines.py [PHOTOS.zip ...]

A zip has `boxes.csv` (image, x, y, w, h, mask_value), and each image's mask under its name with `.png`.
"""

import csv
import io
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from measuring import show
from PIL import Image, ImageDraw

import followspot
from followspot.outlines import Outliner
from followspot.video import as_video

FRAMES, PHOTOS, SMALLEST = 20, 100, 32
SHAPES = {"disc": (48, 1), "triangle": (3, 1), "star": (10, 0.5)}  # corners, and the radius of every other one


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()


def moving_shapes(folder: Path) -> None:
    """Tracked by `spot` as they glide over a textured ground. Flicker is the most that changes between two frames."""
    coarse = np.random.default_rng(0).integers(60, 160, (12, 20, 3), np.uint8)
    ground = Image.fromarray(coarse).resize((640, 360), Image.Resampling.BICUBIC)
    for name, (corners, inner) in SHAPES.items():
        angles = np.arange(corners) * 2 * np.pi / corners + 0.3
        points = 50 * np.resize([1, inner], corners)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        masks = [Image.new("1", ground.size) for _ in range(FRAMES)]
        for frame, mask in enumerate(masks):
            ImageDraw.Draw(mask).polygon((points.round() + np.array([150 + 6 * frame, 150])).ravel().tolist(), 1)
        frames = [Image.composite(Image.new("RGB", ground.size, (230, 70, 40)), ground, mask) for mask in masks]
        left, top, right, bottom = masks[0].getbbox()
        rows = list(followspot.track(frames, (left, top, right - left, bottom - top)))
        times = []
        options = {
            "shape": "outline",
            "overwrite": True,
            "progress": lambda *_, to=times: to.append(time.perf_counter()),
        }
        followspot.render(frames, rows, folder / "matte.mp4", "matte", **options)
        found = [np.asarray(frame)[..., 1] > 127 for frame in followspot.open_video(folder / "matte.mp4").frames()]
        overlaps = [overlap(mask, np.asarray(truth)) for mask, truth in zip(found, masks, strict=True)]
        flicker = max(1 - overlap(np.roll(found[n - 1], 6, 1), found[n]) for n in range(1, FRAMES))
        show(f"A moving {name}: least IoU", min(overlaps), "", "at least 0.9", f"mean {np.mean(overlaps):.3f}")
        show("  flicker", 100 * flicker, "%")
        show("  a frame", np.diff(times).mean(), "s", "at most 0.3")


def photos(path: Path) -> None:
    outliner, overlaps = Outliner(), []
    with zipfile.ZipFile(path) as archive:
        rows = csv.DictReader(io.TextIOWrapper(archive.open("boxes.csv")))
        rows = [row for row in rows if row["mask_value"] and min(float(row["w"]), float(row["h"])) >= SMALLEST]
        for number, row in enumerate(np.random.default_rng(7).choice(rows, PHOTOS, replace=False)):
            image = Image.open(archive.open(row["image"]))
            truth = Image.open(archive.open(Path(row["image"]).with_suffix(".png").as_posix()))
            truth = np.asarray(truth.convert("L") if truth.mode == "1" else truth) == int(row["mask_value"])
            box = followspot.Box(*(float(row[key]) for key in "xywh"))
            mask = Image.new("1", image.size)
            for polygon in outliner.outline(str(number), as_video([image]).frame(0), box).polygons():
                ImageDraw.Draw(mask).polygon((polygon - 0.5).round().ravel().tolist(), 1)
            overlaps.append(overlap(np.asarray(mask), truth))
    show(f"{path.name}: mean IoU of {PHOTOS}", np.mean(overlaps), "", "", f"median {np.median(overlaps):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        moving_shapes(Path(scratch))
    for name in sys.argv[1:]:
        photos(Path(name))
