"""`followspot export`."""

from pathlib import Path
from typing import Annotated

from typer import Context

from followspot.cli.shared import FormatName, Fps, Overwrite, TargetNames, argument, option, say, use_utf8_output


def export(
    context: Context,
    tracks: Annotated[Path, argument("TRACKS", "A project, or a CSV, JSON, MOT or CVAT file.")],
    format: FormatName = None,
    output: Annotated[Path | None, option("OUT", "[default: standard output]", "--output", "-o")] = None,
    video: Annotated[
        str | None, option("VIDEO", "The clip. cvat, coco, yolo and after-effects need it.", "--video")
    ] = None,
    targets: TargetNames = None,
    smooth: Annotated[float, option("FRAMES", "Smooth the boxes with a Gaussian this wide.")] = 0,
    thin: Annotated[float | None, option("PIXELS", "Drop keys while the error stays within this many pixels.")] = None,
    label: Annotated[str | None, option("CLASS", "One class for all targets. [default: its name]")] = None,
    rate: Annotated[float | None, option("FPS", "The editing project's frame rate. [default: the video's]")] = None,
    fps: Fps = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert tracks for CVAT, YOLO, Kdenlive, After Effects and others."""
    from followspot.formats import exporting

    use_utf8_output()
    exporting.export(**context.params)  # the options have the names of its parameters
    if output is not None:
        say(f"Wrote {output}")
