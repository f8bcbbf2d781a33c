"""`followspot measure`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from followspot.cli.shared import Overwrite, TargetNames, argument, option, say, use_utf8_output
from followspot.errors import InputError

Scale = Annotated[
    str | None,
    option(
        "X,Y,X,Y=LENGTH",
        "A line's ends and its length in m, cm, mm, um, ft or in, as in 100,500,460,500=2m. "
        "For a floor at a slant, a rectangle's four corners and =4x3m.",
        "--scale",
    ),
]
Origin = Annotated[str | None, option("X,Y", "The pixel that positions count from.", "--origin")]
Zones = Annotated[
    list[str] | None,
    option("NAME=SHAPE", "A box X,Y,W,H, a circle X,Y,RADIUS or a polygon X,Y,X,Y,X,Y... May repeat.", "--zone"),
]
CaptureRate = Annotated[
    float | None, option("FPS", "Frames for each real second, for slow motion or time-lapse.", "--capture-rate")
]
Point = Annotated[str | None, option("centre|foot", "The point of the box to follow. [default: centre]", "--point")]
RestSpeed = Annotated[
    float | None,
    option("SPEED", "Slower is at rest, in units a second. [default: a tenth of the target's size]", "--rest-speed"),
]
CountUnsure = Annotated[
    bool | None, Option("--count-unsure", help="Count the frames on which the tracker was unsure but not lost.")
]


def measuring_options(context: Context) -> dict[str, Any]:
    names = "scale", "origin", "zones", "capture_rate", "point", "rest_speed", "count_unsure"
    return {name: context.params[name] for name in names}


def measure(
    context: Context,
    tracks: Annotated[Path, argument("TRACKS", "A project, or a CSV, JSON, MOT or CVAT file.")],
    video: Annotated[
        str | None, option("VIDEO", "The clip, for its size, times, pixel shape and cuts.", "--video")
    ] = None,
    scale: Scale = None,
    origin: Origin = None,
    zones: Zones = None,
    capture_rate: CaptureRate = None,
    point: Point = None,
    rest_speed: RestSpeed = None,
    count_unsure: CountUnsure = None,
    targets: TargetNames = None,
    start: Annotated[str | None, option("N", "The first frame or time to measure.")] = None,
    end: Annotated[str | None, option("N", "The last frame or time to measure.")] = None,
    output: Annotated[Path | None, option("OUT", "A .csv table, an .html report or a .json.", "--output", "-o")] = None,
    table: Annotated[
        str | None, option("NAME", "What the CSV holds: frames, targets, zones or pairs. [default: frames]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the totals as JSON.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Measure distance, speed and time in zones, in real units."""
    from followspot.formats.base import standard_output, write_json
    from followspot.formats.sources import TrackSource
    from followspot.measuring import wording
    from followspot.targets import parse_range
    from followspot.workflows import measuring

    source = TrackSource(tracks, video)
    frames = parse_range(start, end, source.video or _NoVideo())
    options = measuring_options(context)
    options.update(targets=targets or (), start=frames.start, stop=frames.stop)
    summary = measuring.measure(source, output, table=table, overwrite=overwrite, **options).summary
    use_utf8_output()
    with standard_output() as file:
        if as_json:
            write_json(summary, file)
        elif output is None:
            print("\n\n".join(map(_as_text, wording.readable_tables(summary).values())), file=file)
    say(*([f"Wrote {output}"] if output else []), *wording.remarks(summary))


class _NoVideo:
    def frame_at(self, seconds: float) -> int:
        raise InputError("a time needs the video; name it with `video`, or give a frame number")


def _as_text(rows: list[dict[str, str]]) -> str:
    from tabulate import tabulate

    headers = [header.replace(" (", "\n(") for header in rows[0]]
    sides = ["left" if header in ("id", "zone", "other") else "right" for header in headers]
    return tabulate([list(row.values()) for row in rows], headers, disable_numparse=True, colalign=sides)
