"""Keyframes for editors: MLT (Kdenlive, Shotcut) and After Effects."""

from typing import TextIO

import numpy as np

from followspot.errors import InputError
from followspot.formats.base import Export, Format, text_file
from followspot.targets import Track
from followspot.targets.curves import thinned


def _segments(export: Export) -> list[Track]:
    """Editors count frames at one steady rate, so each of their frames gets the box on show at that time."""
    track = export.tracks.single("a keyframe format")
    if export.video and export.video.times[0] is not None:
        track = track.with_columns(time=np.array(export.video.times)[track.frames])
    if not export.rate or np.isnan(track.times).any():
        return track.segments()
    parts = []
    for segment in track.segments():
        starts = np.rint(segment.times * export.rate)
        frames = np.arange(starts[0], starts[-1] + 1)
        parts.append(segment.take(np.searchsorted(starts, frames, "right") - 1).with_columns(frame=frames))
    track = Track.joined(track.target, parts)
    return track.take(np.unique(track.frames, return_index=True)[1]).segments()


def _write_mlt(export: Export, file: TextIO) -> None:
    """Whole pixels, since MLT reads decimals by the locale. A key before a loss holds its box."""
    keys = []
    for segment in (segments := _segments(export)):
        kept = thinned(segment, export.thin, decimals=0)
        for frame, (x, y, w, h) in zip(kept.frames, np.rint(kept.boxes).astype(int), strict=True):
            holds = frame == kept.frames[-1] and segment is not segments[-1]
            keys.append(f"{frame}{'|' if holds else ''}={x} {y} {max(w, 1)} {max(h, 1)} 1")
    file.write(";".join(keys) + "\n")


def _write_after_effects(export: Export, file: TextIO) -> None:
    """Position is the box's centre, and scale its size in percent of the first box."""
    video, rate, segments = export.video, export.rate, _segments(export)
    assert video
    if rate is None:
        raise InputError("After Effects needs a frame rate; give one with `rate`")
    keys = Track.joined(segments[0].target, [thinned(segment, export.thin) for segment in segments])
    frames, corners, sizes = keys.frames, keys.boxes[:, :2].round(2), keys.boxes[:, 2:].round(2)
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


MLT = Format(".txt", text_file, _write_mlt, options=("thin", "rate"))
AFTER_EFFECTS = Format(".txt", text_file, _write_after_effects, needs_video=True, options=("thin", "rate"))
