"""`followspot render`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from followspot.cli import shared
from followspot.cli.shared import argument, option, progress_bar, say
from followspot.errors import InputError


def render(
    context: Context,
    video: Annotated[str, argument("VIDEO", "A video, a folder of images, or a project.")],
    output: Annotated[Path, option("OUT", ".mp4, .mov, .mkv, .webm; .png for paths.", "--output", "-o")],
    tracks: Annotated[Path | None, argument("[TRACKS]", "A project, or a CSV, JSON, MOT or CVAT file.")] = None,
    effect: Annotated[
        str | None, option("NAME", "boxes, blur, pixelate, fill, crop or paths. [default: boxes]")
    ] = None,
    targets: shared.TargetNames = None,
    box: shared.Boxes = None,
    frame: shared.Frames = None,
    absent: shared.Absences = None,
    trail: Annotated[float | None, option("SECONDS", "boxes: the trail's length. [default: 1.5]")] = None,
    shape: Annotated[str | None, option("box|oval", "Hiding: what is covered. [default: box]")] = None,
    margin: Annotated[float | None, option("SHARE", "Hiding: how far beyond the box. [default: 0.25]")] = None,
    feather: Annotated[float | None, option("SHARE", "Hiding: the soft edge beyond that. [default: 0.15]")] = None,
    when_lost: Annotated[
        str | None, option("all|box", "Hiding: all places where it may be, or only a guess. [default: all]")
    ] = None,
    colour: Annotated[str | None, option("COLOUR", "fill: a name, or like #ff8800. [default: black]")] = None,
    aspect: Annotated[str | None, option("W:H", "crop: its shape. [default: 9:16]")] = None,
    zoom: Annotated[float | None, option("FACTOR", "crop: how much tighter. [default: 1]")] = None,
    steadiness: Annotated[
        float | None, option("SECONDS", "crop: how much its motion is smoothed. [default: 0.4]")
    ] = None,
    mute: Annotated[bool | None, Option("--mute", help="Leave out the sound.")] = None,
    review: Annotated[
        Path | None, option("SHEET.png", "Also write a sheet of the result's doubtful frames and a regular sample.")
    ] = None,
    fps: shared.Fps = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Draw boxes, hide targets, crop to follow one, or plot the paths.

    With --box in place of TRACKS, it tracks first.
    """
    from followspot import effects
    from followspot.cli.flags import parse_targets
    from followspot.effects.blur import describe_hiding
    from followspot.engine.run import TrackingRun
    from followspot.formats.sources import TracksLike, read_project
    from followspot.video import VideoLike
    from followspot.workflows.tracking import Clip

    given = {name: context.params[name] for name in vars(effects.Settings()) if context.params[name] is not None}
    notes: list[str] = []

    def note(doubts: effects.Doubts, whole: list[range]) -> None:
        notes.extend(describe_hiding({f"Target {name!r}": spans for name, spans in doubts.items()}, whole, when_lost))
        if doubts:
            notes.append(
                "To mend those, track again with a --box there, or with --absent FROM-TO where it is not in view."
            )

    with ExitStack() as ending, progress_bar("Rendering") as progress:
        ending.callback(lambda: say(*notes))  # a damaged video has its doubts too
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
        options = {"targets": targets or (), "review": review, "fps": fps, "overwrite": overwrite, **given}
        effects.render(clip, rows, output, effect, progress=progress, on_doubts=note, **options)
        notes.insert(0, f"Wrote {' and '.join(str(file) for file in (output, review) if file)}")
