"""`followspot render`."""

from pathlib import Path
from typing import Annotated

from typer import Context

from followspot.cli import shared
from followspot.cli.shared import argument, option, progress_bar, say
from followspot.errors import InputError


def render(
    context: Context,
    video: Annotated[str, argument("VIDEO", "A video, a folder of images, or a project.")],
    output: Annotated[Path, option("OUT", ".mp4, .mov, .mkv, .webm; .png for paths.", "--output", "-o")],
    tracks: Annotated[Path | None, argument("[TRACKS]", "A project, or a CSV, JSON, MOT or CVAT file.")] = None,
    effect: Annotated[str | None, option("NAME", "boxes, blur, pixelate, crop or paths. [default: boxes]")] = None,
    targets: shared.TargetNames = None,
    box: shared.Boxes = None,
    frame: shared.Frames = None,
    absent: shared.Absences = None,
    trail: Annotated[float | None, option("SECONDS", "boxes: the trail's length. [default: 1.5]")] = None,
    margin: Annotated[float | None, option("SHARE", "blur, pixelate: how far beyond the box. [default: 0.25]")] = None,
    when_lost: Annotated[
        str | None, option("all|box", "blur, pixelate: hide the whole picture, or only a guess. [default: all]")
    ] = None,
    aspect: Annotated[str | None, option("W:H", "crop: its shape. [default: 9:16]")] = None,
    zoom: Annotated[float | None, option("FACTOR", "crop: how much tighter. [default: 1]")] = None,
    steadiness: Annotated[
        float | None, option("SECONDS", "crop: how much its motion is smoothed. [default: 0.4]")
    ] = None,
    fps: shared.Fps = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Draw boxes, blur targets, crop to follow one, or plot the paths.

    With --box in place of TRACKS, it tracks first.
    """
    from followspot import effects
    from followspot.cli.flags import parse_targets
    from followspot.engine.run import TrackingRun
    from followspot.formats.sources import TracksLike, read_project
    from followspot.targets import describe_spans
    from followspot.video import VideoLike
    from followspot.workflows.tracking import Clip

    given = {name: context.params[name] for name in vars(effects.Settings()) if context.params[name] is not None}
    with progress_bar("Rendering") as progress:
        clip: VideoLike | None
        rows: TracksLike
        if tracks and not (box or frame or absent):
            clip, rows = video, tracks
        elif box and not tracks:
            named = Clip(video, fps=fps)
            run = TrackingRun(named.video, parse_targets(named, box, frame or (), absent or ()), tracker=named.tracker)
            clip, rows = run.video, run.rows(progress)
        elif not tracks and read_project(Path(video)):
            clip, rows = None, video
        else:
            raise InputError("give either a file of tracks after the video, or --box to track first")
        unsure = effects.render(
            clip, rows, output, effect, targets=targets or (), fps=fps, overwrite=overwrite, progress=progress, **given
        )
    say(f"Wrote {output}")
    outcome = "may be in view" if when_lost == "box" else "is hidden with the whole picture"
    for name, spans in unsure.items():
        say(f"Target {name!r} is lost or has no row, and {outcome}, on frames {describe_spans(spans)}")
    if unsure:
        say("To mend those, track again with a --box there, or with --absent FROM-TO where it is not in view.")
