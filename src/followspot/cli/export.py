"""`followspot export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from followspot.cli.shared import FormatName, Overwrite, TargetNames, say, use_utf8_output


def export(
    tracks: Annotated[Path, Argument(metavar="TRACKS", help="A project, a CSV of tracks, or a MOT or CVAT file.")],
    format: FormatName = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="[default: standard output]")] = None,
    video: Annotated[
        str | None, Option("--video", metavar="VIDEO", help="The clip. cvat, coco, yolo and after-effects need it.")
    ] = None,
    target: TargetNames = None,
    smooth: Annotated[float, Option(metavar="FRAMES", help="Smooth the boxes with a Gaussian this wide.")] = 0,
    thin: Annotated[
        float | None, Option(metavar="PIXELS", help="Drop keys while the error stays within this many pixels.")
    ] = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="One class for all targets. [default: its name]")] = None,
    rate: Annotated[
        float | None, Option(metavar="FPS", help="The editing project's frame rate. [default: the video's]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert tracks for CVAT, YOLO, Kdenlive, After Effects and others."""
    from followspot.tracks import exporting

    use_utf8_output()
    exporting.export(
        tracks,
        output,
        format,
        video=video,
        targets=target or (),
        smooth=smooth,
        thin=thin,
        label=label,
        rate=rate,
        overwrite=overwrite,
    )
    if output is not None:
        say(f"Wrote {output}")
