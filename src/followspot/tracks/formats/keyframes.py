"""Keyframes for editors: MLT (Kdenlive, Shotcut) and After Effects."""

from typing import TextIO

import numpy as np

from followspot.errors import InputError
from followspot.tracks.curves import thinned
from followspot.tracks.model import Track
from followspot.video import Video


def at_rate(track: Track, rate: float) -> Track:
    """Editors count frames at one steady rate, so each of their frames gets the box on show at that time."""
    if np.isnan(track.table[:, 1]).any():
        return track
    parts = []
    for run in track.runs():
        starts = np.rint(run.table[:, 1] * rate)
        frames = np.arange(starts[0], starts[-1] + 1)
        part = run.table[np.searchsorted(starts, frames, "right") - 1]
        part[:, 0] = frames
        parts.append(part)
    table = np.vstack(parts)
    return Track(track.target, table[np.unique(table[:, 0], return_index=True)[1]])


def write_mlt(track: Track, file: TextIO, thin: float | None) -> None:
    """Whole pixels, since MLT reads decimals by the locale. A key before a loss holds its box."""
    keys = []
    runs = track.runs()
    for run in runs:
        kept = thinned(run, thin, decimals=0)
        for frame, (x, y, w, h) in zip(kept.frames, np.rint(kept.boxes).astype(int), strict=True):
            holds = frame == kept.table[-1, 0] and run is not runs[-1]
            keys.append(f"{frame}{'|' if holds else ''}={x} {y} {max(w, 1)} {max(h, 1)} 1")
    file.write(";".join(keys) + "\n")


def write_after_effects(track: Track, file: TextIO, thin: float | None, video: Video, rate: float | None) -> None:
    """Position is the box's centre, and scale its size in percent of the first box."""
    if rate is None:
        raise InputError("After Effects needs a frame rate; give one with --rate")
    table = np.vstack([thinned(run, thin).table for run in track.runs()])
    frames, corners, sizes = table[:, 0].astype(int), table[:, 2:4].round(2), table[:, 4:6].round(2)
    aspect = f"{float(video.pixel_aspect):.6g}"
    lines = [
        "Adobe After Effects 6.0 Keyframe Data",
        "",
        f"\tUnits Per Second\t{rate:.3f}",
        f"\tSource Width\t{video.width}",
        f"\tSource Height\t{video.height}",
        f"\tSource Pixel Aspect Ratio\t{aspect}",
        f"\tComp Pixel Aspect Ratio\t{aspect}",
        "",
        "Position",
        "\tFrame\tX pixels\tY pixels\tZ pixels",
        *(f"\t{frame}\t{x:.3f}\t{y:.3f}\t0" for frame, (x, y) in zip(frames, corners + sizes / 2, strict=True)),
        "",
        "Scale",
        "\tFrame\tX percent\tY percent\tZ percent",
        *(f"\t{frame}\t{x:.3f}\t{y:.3f}\t100" for frame, (x, y) in zip(frames, 100 * sizes / sizes[0], strict=True)),
        "",
        "End of Keyframe Data",
    ]
    file.writelines(line + "\r\n" for line in lines)
