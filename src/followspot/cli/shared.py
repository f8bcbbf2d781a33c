"""Options and output that the commands which work on a video have in common."""

import gc
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option


def option(metavar: str, help: str, *flags: str, **checks: Any) -> Any:
    return Option(*flags, metavar=metavar, help=help, **checks)


def argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help)


Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
TrackerName = Annotated[str, option("NAME", "The tracker to use.", "--tracker")]
Fps = Annotated[float | None, option("RATE", "Frames a second, in place of any times that the footage has.", "--fps")]
Boxes = Annotated[
    list[str] | None,
    option(
        "[NAME=]X,Y,W,H[@N]",
        "A target's left, top, width and height in pixels. Repeat it for more targets, "
        "or with the same name on another frame for a correction.",
        "--box",
    ),
]
Frames = Annotated[
    list[str] | None, option("N", "The box's frame, from 0, or a time such as 4.5s or 1:02. [default: 0]", "--frame")
]
Absences = Annotated[
    list[str] | None, option("[NAME=]FROM-[TO]", "Frames or times in which a target is not in view.", "--absent")
]
TargetNames = Annotated[list[str] | None, option("NAME", "Only this target. May repeat.", "--target")]
MaskModel = Annotated[
    str | None, option("NAME", "outline: SAM 2.1 on Hugging Face, or its folder. [default: facebook/sam2.1-hiera-tiny]")
]
FormatName = Annotated[
    str | None,
    option(
        "NAME",
        "csv, json, jsonl, mot, cvat, coco, yolo, mlt, shotcut, after-effects, fusion, nuke or blender. "
        "Most suffixes imply one.",
        "--format",
        "-f",
    ),
]


def with_flags(message: str, parameters: Iterable[Any]) -> str:
    """The library names an option as `when_lost`; this puts the flag of a command's parameter in its place."""
    flags = {each.name: each.opts[0] for each in parameters if each.opts[0].startswith("-")}
    return re.sub(r"`(\w+)`", lambda found: flags.get(found[1], found[0]), message)


@contextmanager
def quick_start() -> Iterator[None]:
    """For a command's imports. What they make lasts as long as the process, so the collector need never look at it."""
    if "numpy" in sys.modules:  # the process is another program's
        yield
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each core would spin while NumPy loads
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def use_utf8_output() -> None:
    """So that what is printed equals the file that -o would write, on any system."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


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
