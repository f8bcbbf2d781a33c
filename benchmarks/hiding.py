"""How often a hidden face shows: python benchmarks/hiding.py OTB

It makes clips of faces that turn, are covered, leave and are cut to in close-up. OTB is a folder of that benchmark's
sequences, each with `video.mp4` and `groundtruth.txt`.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import show
from PIL import Image

from followspot import open_video, render, track
from followspot.video import as_video

FACES = ("DragonBaby", "FaceOcc1", "Jumping", "KiteSurf", "Soccer", "Surfer")
FILL = (255, 0, 255)
LONGEST = 400  # frames
Scene = tuple[list[np.ndarray], np.ndarray]  # frames, and the corners of what shows of the face, or NaN


def scenes(otb: Path, names: tuple[str, ...] = FACES) -> Iterator[tuple[str, Scene]]:
    for name in names:
        frames = [np.asarray(frame) for frame in open_video(otb / name / "video.mp4").frames(0, LONGEST)]
        boxes = np.loadtxt(otb / name / "groundtruth.txt", delimiter=",")[: len(frames)]
        corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
        for change in as_filmed, covered, leaving, close_up:
            changed, truth = change(list(frames), corners.copy())
            truth = truth.clip(0, frames[0].shape[1::-1] * 2)
            truth[(truth[:, 2:] <= truth[:, :2]).any(1)] = np.nan
            yield f"{name} {change.__name__}", (changed, truth)


def as_filmed(frames: list[np.ndarray], corners: np.ndarray) -> Scene:
    return frames, corners


def covered(frames: list[np.ndarray], corners: np.ndarray) -> Scene:
    """A board four times as wide as the face slides across it in two seconds."""
    board = np.asarray(Image.fromarray(frames[0][:24, :24]).resize(frames[0].shape[1::-1], Image.Resampling.BICUBIC))
    first = len(frames) // 4
    side = corners[first, 2] - corners[first, 0]
    for step, index in enumerate(range(first, first + 60)):
        left = corners[index, 0] + side * (-4 + step / 12)
        columns = slice(max(round(left), 0), max(round(left + 4 * side), 0))
        frames[index] = frames[index].copy()
        frames[index][:, columns] = board[:, columns]
        if left < corners[index, 0]:
            corners[index, 0] = max(corners[index, 0], left + 4 * side)
        else:
            corners[index, 2] = min(corners[index, 2], left)
    return frames, corners


def leaving(frames: list[np.ndarray], corners: np.ndarray) -> Scene:
    """The camera pans until the face is outside, stays for a fifth of the clip, and pans back."""
    count, width = len(frames), frames[0].shape[1]
    first, last = int(0.4 * count), int(0.6 * count)
    furthest = corners[first:last, 2].max() + 20
    shifts = np.interp(range(count), [first - 25, first, last, last + 25], [0, furthest, furthest, 0]).astype(int)
    scenery = np.tile(np.hstack([frames[0][:, : -width // 6 : -1], frames[0][:, -width // 6 :]]), (1, 4, 1))
    frames = [
        np.hstack([frame, scenery])[:, shift : shift + width] for frame, shift in zip(frames, shifts, strict=True)
    ]
    return frames, corners - shifts[:, None] * [1, 0, 1, 0]


def close_up(frames: list[np.ndarray], corners: np.ndarray) -> Scene:
    """Halfway, it cuts to a later part that is enlarged two and a half times."""
    cut, size = len(frames) // 2, np.array(frames[0].shape[1::-1])
    later = slice(cut + 15, None)
    middle = np.median(corners[later].reshape(-1, 2), axis=0)
    corner = np.clip(middle - size / 5, 0, size - size / 2.5)
    region = (*corner, *(corner + size / 2.5))
    enlarged = [np.asarray(Image.fromarray(frame).resize(tuple(size), box=region)) for frame in frames[later]]
    return frames[:cut] + enlarged, np.vstack([corners[:cut], (corners[later] - np.tile(corner, 2)) * 2.5])


def judged(scene: Scene, output: Path) -> np.ndarray:
    """The frames in all, those on which any pixel of the face's box shows, and those that are hidden whole."""
    frames, truth = scene
    clip, (left, top, right, bottom) = as_video(frames, fps=30), truth[0]
    rows = track(clip, (left, top, right - left, bottom - top), threads=1)
    render(clip, rows, output, "fill", colour=f"rgb{FILL}", overwrite=True)
    counts = np.array([len(frames), 0, 0])
    for frame, corners in zip(open_video(output).frames(), truth, strict=True):
        is_shown = (np.abs(np.asarray(frame) - np.int16(FILL)) > 60).any(2)
        left, top, right, bottom = np.nan_to_num(corners).round().astype(int)
        counts[1:] += is_shown[top:bottom, left:right].any(), not is_shown.any()
    return counts


if __name__ == "__main__":
    total = np.zeros(3, int)
    with tempfile.TemporaryDirectory() as scratch:
        for name, scene in scenes(Path(sys.argv[1])):
            total += (counts := judged(scene, Path(scratch) / "hidden.mp4"))
            show(name, counts[1], "", "frames show it", f"; {counts[2]} of {counts[0]} are hidden whole")
    show(f"Of {total[0]} frames, those that show any of the face", 100 * total[1] / total[0], "%", "at most 0.2")
    show("  those that are hidden whole", 100 * total[2] / total[0], "%", "at most 15")
