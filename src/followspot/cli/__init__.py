"""The `followspot` command. Each verb has a module, which imports the library only when it runs."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from followspot.cli.batch import batch
from followspot.cli.bench import bench
from followspot.cli.demo import demo
from followspot.cli.export import export
from followspot.cli.label import label
from followspot.cli.measure import measure
from followspot.cli.render import render
from followspot.cli.score import score
from followspot.cli.shared import with_flags
from followspot.cli.track import track
from followspot.cli.train import train
from followspot.cli.ui import ui
from followspot.errors import FollowspotError, describe_error

_VERBS = demo, ui, track, export, render, measure, batch, bench, score, label, train


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        """Has the library's errors speak of the command's flags."""
        try:
            return super().invoke(context)
        except FollowspotError as error:
            error.args = (with_flags(str(error), self.commands[context.invoked_subcommand].params),)
            raise


def _options(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    if version:
        from importlib import metadata

        print("followspot", metadata.version("followspot"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _app_with(verbs: Iterable[Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_options,
        invoke_without_command=True,
        help="Follow an object through a video: one box in, a box for every frame out.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for verb in verbs:
        app.command()(verb)
    return app


app = _app_with(_VERBS)


def _fail(message: str, status: int = 1) -> NoReturn:
    print("followspot:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and report the same failure in its own words."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    named = [verb for verb in _VERBS if sys.argv[1:2] == [verb.__name__]]  # Typer would read every verb's options
    try:
        sys.exit(_app_with(named or _VERBS)(prog_name="followspot", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message().rstrip(".")
        has_loose_numbers = re.search(r"extra argument.*\d,? -?\d", message)
        _fail(f"{message}; {'write a box without spaces: X,Y,W,H' if has_loose_numbers else 'see --help'}", 2)
    except (FollowspotError, OSError) as error:
        _drop_unwritable_output()
        _fail(describe_error(error))
    except MemoryError:
        _fail("there is not enough memory for this input")
