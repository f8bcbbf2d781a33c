"""Options and output that the commands which work on a video have in common."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
TrackerName = Annotated[str, Option("--tracker", metavar="NAME", help="The tracker to use.")]
Fps = Annotated[float | None, Option("--fps", metavar="RATE", help="The frame rate of a folder of images.")]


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
