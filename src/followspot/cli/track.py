"""`followspot track`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from followspot.cli import shared
from followspot.cli.shared import argument, option, progress_bar, quick_start, say, use_utf8_output
from followspot.errors import InputError

# A CSV under one of these names would not open.
_OTHER_KINDS = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers"], "name a .csv, which any spreadsheet opens"),
    **dict.fromkeys([".mp4", ".mov", ".mkv", ".webm", ".avi", ".gif", ".png"], "followspot render draws the boxes"),
}


def track(
    video: Annotated[
        str, argument("VIDEO", "A video, a folder of images, a project, camera:0, a stream's address, or - for a pipe.")
    ],
    box: shared.Boxes = None,
    frame: shared.Frames = None,
    boxes: Annotated[Path | None, option("FILE", "Boxes from a CSV, JSON, MOT or CVAT file.")] = None,
    absent: shared.Absences = None,
    start: Annotated[str | None, option("N", "The first frame or time to track.")] = None,
    end: Annotated[str | None, option("N", "The last frame or time to track.")] = None,
    output: Annotated[Path | None, option("OUT.csv", "[default: standard output]", "--output", "-o")] = None,
    format: shared.FormatName = None,
    overwrite: shared.Overwrite = False,
    tracker: Annotated[str | None, option("NAME", "The tracker. [default: a project's, or spot]")] = None,
    threads: Annotated[int | None, option("N", "Threads for tracking, and as many for decoding.")] = None,
    provider: Annotated[str | None, option("NAME", "An ONNX Runtime provider, such as CUDAExecutionProvider.")] = None,
    weights: Annotated[
        Path | None, option("DIR", "The folder of a training run. [default: the shipped weights]")
    ] = None,
    fps: shared.Fps = None,
    live: Annotated[bool, Option("--live", help="Keep up with the source: take its newest frame each time.")] = False,
) -> None:
    """Follow boxes through a video and write a CSV."""
    with quick_start():
        from followspot.video import as_live, open_to_track

        # The decoder is what a run waits for, so it starts before the rest is loaded.
        is_video_file = Path(video).is_file() and not video.lower().endswith(".json")
        opened = open_to_track(video, fps=fps, threads=threads) if is_video_file else None
        from followspot.cli.flags import parse_targets
        from followspot.engine.run import TrackingRun
        from followspot.formats import FORMAT_OF_SUFFIX
        from followspot.targets import parse_range
        from followspot.targets.doubts import describe_doubts
        from followspot.workflows.saving import save_run
        from followspot.workflows.tracking import Clip

    suffix = output.suffix.lower() if output else ""
    if not format and suffix in _OTHER_KINDS:
        raise InputError(f"track writes no {suffix} files; {_OTHER_KINDS[suffix]}")
    clip = Clip(video, boxes, fps, threads)
    clip.video = opened or clip.video
    targets = parse_targets(clip, box or (), frame or (), absent or ())
    frames = parse_range(start, end, clip)
    options = {name: value for name, value in (("provider", provider), ("weights", weights)) if value}
    run = TrackingRun(
        as_live(clip.video) if live else clip.video, targets, frames, tracker or clip.tracker, threads, **options
    )
    format = format or FORMAT_OF_SUFFIX.get(suffix, "csv")
    use_utf8_output()
    try:
        with progress_bar("Tracking", hidden=output is None and sys.stdout.isatty()) as progress:
            summary = save_run(run, output, format, overwrite=overwrite, inputs=clip.inputs, progress=progress)
    except KeyboardInterrupt as stop:
        say(*getattr(stop, "__notes__", ()))
        raise
    if output is not None:
        say(f"Wrote {', '.join(map(str, summary.files or [output]))}: {summary.frames} frames")
    say(*describe_doubts(summary.doubtful))
