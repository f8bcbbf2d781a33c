"""Tiny datasets with a red square on a textured ground, and trackers for them whose behaviour is known."""

import json
import os
from pathlib import Path

import numpy as np
from PIL import Image
from typer.testing import CliRunner

from followspot.boxes import Box
from followspot.cli import app
from followspot.trackers.base import Result, State

SIZE = (128, 96)


def path_of(count, jump_at=None):
    """Whole-pixel boxes that drift, and perhaps jump once."""
    boxes = np.array([[10 + index % 30, 20 + index // 2 % 20, 20, 24] for index in range(count)], float)
    if jump_at:
        boxes[jump_at:, :2] += (60, 30)
    return boxes


def picture(box, seed=0):
    ground = np.random.default_rng(seed).integers(40, 140, (6, 8, 3), np.uint8)
    pixels = np.array(Image.fromarray(ground).resize(SIZE, Image.Resampling.BILINEAR))
    if not np.isnan(box).any():
        x, y, w, h = map(int, box)
        pixels[y : y + h, x : x + w] = (255, 0, 0)
    return pixels


def write_images(folder, boxes, pattern="{:08}.png", first=1, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, box in enumerate(boxes, first):
        Image.fromarray(picture(box, seed)).save(folder / pattern.format(number))


def write_lines(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(f"{value:.10g}" for value in np.atleast_1d(row)) + "\n" for row in rows))


def write_sequence(folder, boxes, seed=0):
    write_images(folder, boxes, seed=seed)
    write_lines(folder / "groundtruth.txt", boxes)


def write_otb(folder, boxes):
    write_images(folder / "img", boxes, "{:04}.jpg")
    write_lines(folder / "groundtruth_rect.txt", boxes + np.array([1, 1, 0, 0]), "\t")


def write_vot(folder, boxes):
    x, y, w, h = boxes.T
    write_images(folder, boxes, "{:08}.jpg")
    write_lines(folder / "groundtruth.txt", np.stack([x + 2, y, x + w, y + 2, x + w - 2, y + h, x, y + h - 2], 1))
    write_lines(folder / "occlusion.tag", np.arange(len(boxes)) % 2)
    (folder / "sequence").write_text("channels.color=%08d.jpg\nfps=30\n")


def followspot(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def as_json(*arguments):
    return json.loads(followspot(*arguments, "--json"))


def find_red(frame):
    """Only the target's own colour counts, so a miss means that none of it is in sight."""
    bounds = Image.fromarray((frame[:, :] == (255, 0, 0)).all(-1)).getbbox()
    return bounds and Box(*bounds[:2], bounds[2] - bounds[0], bounds[3] - bounds[1])


class Still:
    """Never moves. It can keep a log of its runs, and fail on a sequence whose first box is at x = `fail_at`."""

    def __init__(self, log=None, fail_at=None, crash=False):
        self.log, self.fail_at, self.crash = log, fail_at, crash

    def init(self, frame, box):
        self.box = box
        print("a tracker's chatter must stay out of the JSON")
        if self.log:
            with Path(f"{self.log}.log").open("a") as file:
                file.write("x")
        if box[0] == self.fail_at:
            if self.crash:
                os._exit(7)
            raise RuntimeError("<b>bad</b> sequence")

    def update(self, frame):
        return self.box


class Oracle(Still):
    def update(self, frame):
        found = find_red(frame)
        self.box = found or self.box
        return Result(self.box, float(bool(found)), State.TRACKED if found else State.LOST)
