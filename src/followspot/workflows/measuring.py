"""Measuring a file of tracks, and writing the result."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

from followspot.errors import InputError, choose
from followspot.formats.base import text_file, write_json
from followspot.formats.sources import TracksLike, TrackSource
from followspot.formats.table_csv import write_table
from followspot.measuring.calibration import ScaleLike
from followspot.measuring.measurements import MOST_PAIRED, Measurements
from followspot.measuring.points import NumbersLike
from followspot.measuring.settings import ZonesLike
from followspot.targets import END, as_frame
from followspot.video import VideoLike

SUFFIXES = ".csv", ".html", ".htm", ".json"
TABLES = {"frames": "", "targets": "", "zones": "a zone", "pairs": f"2 to {MOST_PAIRED} targets"}  # and what each needs


def measure(
    tracks: TracksLike | TrackSource,
    output: str | os.PathLike[str] | None = None,
    *,
    video: VideoLike | None = None,
    scale: ScaleLike | None = None,
    origin: NumbersLike | None = None,
    zones: ZonesLike | None = None,
    capture_rate: float | None = None,
    point: str | None = None,
    rest_speed: float | None = None,
    count_unsure: bool | None = None,
    targets: Sequence[str] = (),
    start: int = 0,
    stop: int | None = None,
    table: str | None = None,
    overwrite: bool = False,
) -> Measurements:
    """Measures rows, or a file of them, and writes any `output`: a .csv of one `table`, an .html report or a .json.

    `scale` is text such as "100,500,460,500=2m". `zones` maps names to a box, a circle or a polygon's corners, in
    pixels. A project's own settings hold wherever none is given.
    """
    source = tracks if isinstance(tracks, TrackSource) else TrackSource(tracks, video)
    settings = source.measuring.updated(
        scale=scale,
        origin=origin,
        zones=zones,
        capture_rate=capture_rate,
        point=point,
        rest_speed=rest_speed,
        count_unsure=count_unsure,
    )
    path = None if output is None else Path(output)
    suffix = path.suffix.lower() if path else None
    if suffix not in (None, *SUFFIXES):
        raise InputError(f"cannot write {path}: name a .csv for a table, an .html for a report or a .json")
    if table is not None and suffix != ".csv":
        raise InputError("`table` says what a CSV holds; name a .csv with `output`")
    choose("table", table or "frames", TABLES)
    frames = range(as_frame(start), END if stop in (None, END) else as_frame(stop))
    with text_file(path, overwrite, source.files) if path else nullcontext() as file:
        measured = Measurements(source.tracks(targets), source.video, settings, frames)
        if file:
            names = [source.video.name] if source.video else source.files
            _write(measured, file, suffix, table or "frames", names)
    return measured


def _write(measured: Measurements, file: TextIO, suffix: str | None, table: str, names: Iterable[str | Path]) -> None:
    if suffix == ".json":
        write_json(measured.summary, file)
    elif suffix == ".csv":
        if not (columns := getattr(measured, table)):
            raise InputError(f"the table of {table} needs {TABLES[table]}")
        write_table(columns, file)
    else:
        from followspot.measuring.report import report_of

        title = next((Path(name).name for name in names), "a clip")
        file.write(report_of(measured, title.encode(errors="replace").decode()))
