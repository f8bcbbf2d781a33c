"""`followspot track`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from followspot.cli.shared import (
    Absences,
    Boxes,
    FormatName,
    Fps,
    Frames,
    Overwrite,
    progress_bar,
    say,
    use_utf8_output,
)
from followspot.errors import InputError

# A CSV under one of these names would not open.
_OTHER_KINDS = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers"], "name a .csv, which any spreadsheet opens"),
    **dict.fromkeys([".mp4", ".mov", ".mkv", ".webm", ".avi", ".gif", ".png"], "followspot render draws the boxes"),
}


def track(
    video: Annotated[
        str, Argument(metavar="VIDEO", help="A video, a folder of images, a project, camera:0, or a stream's address.")
    ],
    box: Boxes = None,
    frame: Frames = None,
    boxes: Annotated[Path | None, Option(metavar="FILE", help="Boxes from a CSV, MOT or CVAT file.")] = None,
    absent: Absences = None,
    start: Annotated[str | None, Option(metavar="N", help="The first frame or time to track.")] = None,
    end: Annotated[str | None, Option(metavar="N", help="The last frame or time to track.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="[default: standard output]")
    ] = None,
    format: FormatName = None,
    overwrite: Overwrite = False,
    tracker: Annotated[str | None, Option(metavar="NAME", help="The tracker. [default: a project's, or spot]")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Threads for tracking, and as many for decoding.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="An ONNX Runtime provider, such as CUDAExecutionProvider.")
    ] = None,
    fps: Fps = None,
) -> None:
    """Follow boxes through a video and write a CSV."""
    from followspot.tracks.exporting import FORMAT_OF_SUFFIX, export
    from followspot.tracks.formats.table import write_csv
    from followspot.tracks.job import Job, Tally, save_csv
    from followspot.video import DamagedVideoError

    suffix = output.suffix.lower() if output else ""
    if not format and suffix in _OTHER_KINDS:
        raise InputError(f"track writes no {suffix} files; {_OTHER_KINDS[suffix]}")
    job = Job(video, box or (), frame or (), absent or (), boxes, start, end, tracker, threads, provider, fps)
    run = job.prepare()
    tally = Tally()
    partial = Path(f"{output}.partial")
    is_new = output is not None and not output.exists()
    format = format or FORMAT_OF_SUFFIX.get(suffix, "csv")
    use_utf8_output()
    try:
        with progress_bar("Tracking", hidden=output is None and sys.stdout.isatty()) as progress:
            rows = tally.watch(run.rows(progress))
            if format != "csv":
                export(rows, output, format, video=run.video, overwrite=overwrite, inputs=job.inputs(run))
            elif output is None:
                write_csv(rows, sys.stdout)
            else:
                save_csv(rows, output, overwrite=overwrite, inputs=job.inputs(run))
    except DamagedVideoError as error:
        if format != "csv":
            raise DamagedVideoError(f"{error}; to keep the rows up to there, give --end or write a CSV") from None
        if output is None:
            raise
        # These are all the rows there will ever be, but they must not replace an older file.
        kept = partial.replace(output) if is_new else partial
        raise DamagedVideoError(f"{error}; the rows for {tally.frames} frames are in {kept}") from None
    except KeyboardInterrupt:
        if run.video.rewinds or not tally.frames:
            if output is not None and tally.frames and format == "csv":
                say(f"Stopped; the rows for {tally.frames} frames are in {partial}")
            raise
        if output is not None:  # Ctrl-C is how a camera's run ends
            partial.replace(output)
    if output is not None:
        say(f"Wrote {output}: {tally.frames} frames", *tally.losses())
