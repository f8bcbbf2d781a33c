"""`followspot render`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from followspot.cli.shared import Absences, Boxes, Fps, Frames, Overwrite, TargetNames, progress_bar, say
from followspot.errors import InputError


def render(
    video: Annotated[str, Argument(metavar="VIDEO", help="A video, a folder of images, or a project.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help=".mp4, .mov, .mkv, .webm; .png for paths.")],
    tracks: Annotated[
        Path | None, Argument(metavar="[TRACKS]", help="A project, a CSV of tracks, or a MOT or CVAT file.")
    ] = None,
    effect: Annotated[
        str | None, Option(metavar="NAME", help="boxes, blur, pixelate, crop or paths. [default: boxes]")
    ] = None,
    target: TargetNames = None,
    box: Boxes = None,
    frame: Frames = None,
    absent: Absences = None,
    trail: Annotated[float | None, Option(metavar="SECONDS", help="boxes: the trail's length. [default: 1.5]")] = None,
    margin: Annotated[
        float | None, Option(metavar="SHARE", help="blur, pixelate: how far beyond the box. [default: 0.25]")
    ] = None,
    when_lost: Annotated[
        str | None,
        Option(metavar="all|box", help="blur, pixelate: hide the whole picture, or only a guess. [default: all]"),
    ] = None,
    aspect: Annotated[str | None, Option(metavar="W:H", help="crop: its shape. [default: 9:16]")] = None,
    zoom: Annotated[float | None, Option(metavar="FACTOR", help="crop: how much tighter. [default: 1]")] = None,
    steadiness: Annotated[
        float | None, Option(metavar="SECONDS", help="crop: how much its motion is smoothed. [default: 0.4]")
    ] = None,
    fps: Fps = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw boxes, blur targets, crop to follow one, or plot the paths.

    With --box in place of TRACKS, it tracks first.
    """
    from followspot import rendering
    from followspot.tracks.formats import read_project
    from followspot.tracks.job import Job
    from followspot.tracks.model import describe_spans

    settings = {
        "trail": trail,
        "margin": margin,
        "when_lost": when_lost,
        "aspect": aspect,
        "zoom": zoom,
        "steadiness": steadiness,
    }
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    with progress_bar("Rendering") as progress:
        clip: Any
        rows: Any
        if tracks and not (box or frame or absent):
            clip, rows = video, tracks
        elif box and not tracks:
            run = Job(video, box, frame or (), absent or (), fps=fps).prepare()
            clip, rows = run.video, run.rows(progress)
        elif not tracks and read_project(Path(video)):
            clip, rows = None, video
        else:
            raise InputError("give either a file of tracks after the video, or --box to track first")
        unsure = rendering.render(
            clip, rows, output, effect, targets=target or (), fps=fps, overwrite=overwrite, progress=progress, **given
        )
    say(f"Wrote {output}")
    outcome = "may be in view" if when_lost == "box" else "is hidden with the whole picture"
    for name, spans in unsure.items():
        say(f"Target {name!r} is lost or has no row, and {outcome}, on frames {describe_spans(spans)}")
    if unsure:
        say("To mend those, track again with a --box there, or with --absent FROM-TO where it is not in view.")
