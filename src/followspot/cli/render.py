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
        str | None,
        option("NAME", "boxes, blur, pixelate, fill, matte, pin, crop, stabilise or paths. [default: boxes]"),
    ] = None,
    targets: shared.TargetNames = None,
    box: shared.Boxes = None,
    frame: shared.Frames = None,
    absent: shared.Absences = None,
    trail: Annotated[float | None, option("SECONDS", "boxes: the trail's length. [default: 1.5]")] = None,
    shape: Annotated[str | None, option("box|oval|outline", "Hiding, matte: what is covered. [default: box]")] = None,
    model: shared.MaskModel = None,
    margin: Annotated[
        float | None, option("SHARE", "Hiding, matte: how far beyond the box. [default: 0.25; matte: 0]")
    ] = None,
    feather: Annotated[
        float | None, option("SHARE", "Hiding, matte: the soft edge beyond that. [default: 0.15; matte: 0]")
    ] = None,
    when_lost: Annotated[
        str | None, option("all|box", "Hiding: all places where it may be, or only a guess. [default: all]")
    ] = None,
    colour: Annotated[
        str | None, option("NAME|#RGB", "Of a fill, or of pinned text. [default: black; pin: white]")
    ] = None,
    text: Annotated[str | None, option("WORDS", "pin: what to attach. [default: each target's name]")] = None,
    image: Annotated[str | None, option("FILE", "pin: a picture to attach instead.")] = None,
    offset: Annotated[
        str | None, option("X,Y", "pin: pixels from the box's centre. [default: text above, an image on it]")
    ] = None,
    height: Annotated[
        float | None, option("PIXELS", "pin: its height. [default: for an image, the first box's]")
    ] = None,
    grow: Annotated[bool | None, Option("--grow", help="pin: change size with the target.")] = None,
    font: Annotated[str | None, option("FILE", "boxes, pin: a font of your own.")] = None,
    aspect: Annotated[str | None, option("W:H", "crop: its shape. [default: 9:16]")] = None,
    size: Annotated[str | None, option("WxH", "crop, stabilise: the result's size, which sets its shape too.")] = None,
    zoom: Annotated[float | None, option("FACTOR", "crop, stabilise: how much tighter. [default: 1]")] = None,
    steadiness: Annotated[
        float | None, option("SECONDS", "crop, pin: how much its motion is smoothed. [default: 0.4; pin: 0.04]")
    ] = None,
    save_path: Annotated[
        Path | None, option("FILE", "crop, stabilise: also export the window's path, such as crop.csv.")
    ] = None,
    mute: Annotated[bool | None, Option("--mute", help="Leave out the sound.")] = None,
    review: Annotated[
        Path | None, option("SHEET.png", "Also write a sheet of the result's doubtful frames and a regular sample.")
    ] = None,
    fps: shared.Fps = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Draw boxes, hide targets, make a matte, pin a label, crop, stabilise, or plot the paths.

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
        options = {
            "targets": targets or (),
            "review": review,
            "save_path": save_path,
            "fps": fps,
            "overwrite": overwrite,
            **given,
        }
        effects.render(clip, rows, output, effect, progress=progress, on_doubts=note, **options)
        notes.insert(0, f"Wrote {' and '.join(str(file) for file in (output, review, save_path) if file)}")
