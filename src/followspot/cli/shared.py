"""Options and output that the commands which work on a video have in common."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
TrackerName = Annotated[str, Option("--tracker", metavar="NAME", help="The tracker to use.")]
Fps = Annotated[float | None, Option("--fps", metavar="RATE", help="The frame rate of a folder of images.")]
Boxes = Annotated[
    list[str] | None,
    Option(
        "--box",
        metavar="[NAME=]X,Y,W,H[@N]",
        help="A target's left, top, width and height in pixels. Repeat it for more targets, "
        "or with the same name on another frame for a correction.",
    ),
]
Frames = Annotated[
    list[str] | None,
    Option("--frame", metavar="N", help="The box's frame, from 0, or a time such as 4.5s or 1:02. [default: 0]"),
]
Absences = Annotated[
    list[str] | None,
    Option("--absent", metavar="[NAME=]FROM-[TO]", help="Frames or times in which a target is not in view."),
]
TargetNames = Annotated[list[str] | None, Option("--target", metavar="NAME", help="Only this target. May repeat.")]
FormatName = Annotated[
    str | None,
    Option(
        "--format",
        "-f",
        metavar="NAME",
        help="csv, json, mot, cvat, coco, yolo, mlt or after-effects. The suffixes .csv, .json and .xml imply one.",
    ),
]


def use_utf8_output() -> None:
    """So that what is printed equals the file that -o would write, on any system."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")


def say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


@contextmanager
def progress_bar(title: str, *, hidden: bool = False) -> Iterator[Callable[[int, int | None], None] | None]:
    """Yields a function that takes how much is done and the total, or None where nobody would see a bar."""
    if hidden or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total and max(total, done))
