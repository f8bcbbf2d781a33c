"""`followspot export`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from followspot.cli.shared import (
    FormatName,
    Fps,
    MaskModel,
    Overwrite,
    TargetNames,
    argument,
    option,
    progress_bar,
    say,
    use_utf8_output,
)


def export(
    context: Context,
    tracks: Annotated[Path, argument("TRACKS", "A project, or a CSV, JSON, MOT or CVAT file.")],
    format: FormatName = None,
    output: Annotated[Path | None, option("OUT", "[default: standard output]", "--output", "-o")] = None,
    video: Annotated[
        str | None, option("VIDEO", "The clip. All but csv, json, jsonl, mot and mlt need it.", "--video")
    ] = None,
    targets: TargetNames = None,
    smooth: Annotated[float, option("FRAMES", "Smooth the boxes with a Gaussian this wide.")] = 0,
    thin: Annotated[float | None, option("PIXELS", "Drop keys while the error stays within this many pixels.")] = None,
    label: Annotated[str | None, option("CLASS", "One class for all targets. [default: its name]")] = None,
    rate: Annotated[float | None, option("FPS", "The editing project's frame rate. [default: the video's]")] = None,
    scale: Annotated[
        str | None, option("one|both|none", "Keys for one scale, for both axes, or for position only. [default: one]")
    ] = None,
    shape: Annotated[str | None, option("box|oval|outline", "coco, yolo: each object's shape. [default: box]")] = None,
    model: MaskModel = None,
    every: Annotated[int | None, option("N", "coco, yolo: take every Nth frame. [default: 1]")] = None,
    dataset: Annotated[
        bool, Option("--dataset", help="coco, yolo: write a folder with images, ready to train.")
    ] = False,
    split: Annotated[float | None, option("SHARE", "A dataset's share for validation. [default: 0.2]")] = None,
    fps: Fps = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert tracks for CVAT, YOLO, Resolve, After Effects, Blender and others."""
    from followspot.formats import exporting
    from followspot.targets.doubts import describe_doubts

    use_utf8_output()
    with progress_bar("Exporting", hidden=not (output and (dataset or shape == "outline"))) as progress:
        files, doubtful, notes = exporting.export(**context.params, progress=progress)  # the options have its names
    say(*(f"Wrote {file}" for file in files), *notes, *describe_doubts(doubtful))
