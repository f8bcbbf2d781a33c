"""Generated motion with exact truth: `errors FOLDER` tracks and measures clips, and `hour FILE` writes rows."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

import followspot
from followspot.targets.curves import gaussian

WIDTH, HEIGHT, METRE = 640, 360, 200
FINE = 4  # a target is drawn this many times as large, so that it can lie between pixels


def zigzag(x: np.ndarray) -> np.ndarray:
    return abs(x % 2 - 1)


def paths() -> dict[str, tuple[np.ndarray, int]]:
    """Centres, and frames a second."""
    t = np.arange(240) / 30
    angles = np.cumsum(np.sin(2.5 * t).clip(0)) * 0.03
    walks = {
        "still": np.c_[300.3 + 0 * t, 180.6 + 0 * t],
        "circle": np.c_[320 + 100 * np.cos(1.5 * t), 180 + 100 * np.sin(1.5 * t)],
        "tight circle": np.c_[320 + 20 * np.cos(5 * t), 180 + 20 * np.sin(5 * t)],
        "zigzag": np.c_[80 + 50 * t, 120 + 120 * zigzag(t)],
        "stop and go": np.c_[330 + 100 * np.cos(angles), 180 + 100 * np.sin(angles)],
        "crawl": np.c_[200 + 12 * t, 180 + 5 * t],
    }
    flights = {rate: np.arange(int(0.9 * rate)) / rate for rate in (30, 60, 120, 240)}
    return {name: (path, 30) for name, path in walks.items()} | {
        f"throw at {rate}": (np.c_[60 + 550 * t, 320 - METRE * (4.6 * t - 4.905 * t**2)], rate)
        for rate, t in flights.items()
    }


def texture(seed: int, width: int, height: int, cell: int) -> Image.Image:
    cells = np.random.default_rng(seed).integers(0, 256, (height // cell + 1, width // cell + 1, 3), np.uint8)
    return Image.fromarray(cells).resize((width, height), Image.Resampling.BICUBIC)


def looks() -> dict[str, tuple[Image.Image, Image.Image]]:
    """Grounds and targets."""
    ground = texture(1, WIDTH, HEIGHT, 40).point(lambda level: level // 3 + 80)
    ImageDraw.Draw(room := ground.copy()).rectangle((250, 200, WIDTH, 260), (70, 50, 35))
    ImageDraw.Draw(ball := Image.new("RGBA", (24 * FINE,) * 2, (255, 140, 0, 0))).ellipse(
        (0, 0, 24 * FINE - 1, 24 * FINE - 1), (255, 140, 0, 255)
    )
    return {"square": (ground, texture(2, 40 * FINE, 40 * FINE, 40).convert("RGBA")), "ball": (room, ball)}


def write_clip(file: Path, path: np.ndarray, rate: int, ground: Image.Image, target: Image.Image, noise: int) -> None:
    random, side = np.random.default_rng(0), target.width // FINE
    grain = random.normal(0, noise, (2 * HEIGHT, WIDTH, 1)).astype(np.int16)
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", rate, width=WIDTH, height=HEIGHT, options={"preset": "veryfast"})
        for corner in path - side / 2:
            (left, top), (x, y) = corner.astype(int).tolist(), -FINE * (corner % 1)
            size, shift = (target.width + FINE,) * 2, (1, 0, x, 0, 1, y)
            placed = target.transform(size, Image.Transform.AFFINE, shift, Image.Resampling.BILINEAR).reduce(FINE)
            (picture := ground.copy()).paste(placed, (left, top), placed)
            pixels = np.asarray(picture) + grain[random.integers(HEIGHT) :][:HEIGHT]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.clip(0, 255).astype(np.uint8), "rgb24")))
        container.mux(stream.encode())


def errors(folder: Path) -> None:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for look, (ground, target) in looks().items():
        for motion, (path, rate) in paths().items():
            name, side = f"{look}, {motion}", target.width // FINE
            if not (clip := folder / f"{name}.mp4").exists():
                write_clip(clip, path, rate, ground, target, 10 if motion == "still" else 3)
            rows = followspot.track(clip, (*(path[0] - side / 2), side, side))
            zones = {"left": (0, 0, WIDTH / 2, HEIGHT)}
            measured = followspot.measure(rows, video=clip, scale=f"0,0,{METRE},0=1m", zones=zones)
            (totals,) = measured.summary["targets"]
            pixels = METRE * (totals["distance"] or 0)
            if motion == "still":
                found["still"][name] = 100 * pixels / side / totals["seconds"]
                continue
            found["distance"][name] = 100 * (pixels / np.hypot(*np.diff(path, axis=0).T).sum() - 1)
            if motion.startswith("throw"):
                found["g"][name] = 100 * (-totals["median_acceleration"][1] / 9.81 - 1)
            ours, true = (np.flatnonzero(np.diff(x)) for x in (measured.frames["in left"] == 1, path[:, 0] < WIDTH / 2))
            if len(true):
                found["crossing"][name] = float(abs(ours - true).max()) if len(ours) == len(true) else np.inf
    print(json.dumps(found))


def hour(file: Path) -> None:
    """Three animals that wander and rest, each with jitter and 500 doubtful stretches."""
    random, count, area, rows = np.random.default_rng(0), 108_000, np.array([WIDTH, HEIGHT]) - 100, []
    for name in "abc":
        is_moving = gaussian(random.normal(0, 1, (count, 1)), 20) > -0.03
        walk = np.cumsum(gaussian(random.normal(0, 12, (count, 2)), 8) * is_moving, 0)
        corners = 35 + zigzag(walk / area) * area + random.normal(0, 0.3, (count, 2))
        confidences = np.full(count, 0.9)
        confidences[random.integers(0, count - 6, (500, 1)) + np.arange(6)] = 0.5
        for frame, ((x, y), confidence) in enumerate(zip(corners.tolist(), confidences.tolist(), strict=True)):
            box = followspot.Box(x, y, 30, 30)
            rows.append(followspot.Row(frame, frame / 30, name, box, confidence, followspot.State.TRACKED))
    followspot.export(rows, file, overwrite=True)


if __name__ == "__main__":
    {"errors": errors, "hour": hour}[sys.argv[1]](Path(sys.argv[2]))
