"""The `followspot` command. Each verb has a module, which imports the library only when it runs."""

import sys
from typing import NoReturn

import typer

from followspot.cli.batch import batch
from followspot.cli.bench import bench
from followspot.cli.demo import demo
from followspot.cli.export import export
from followspot.cli.render import render
from followspot.cli.score import score
from followspot.cli.track import track
from followspot.cli.train import train
from followspot.cli.ui import ui
from followspot.errors import FollowspotError

app = typer.Typer(
    help="Follow an object through a video: one box in, a box for every frame out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(demo)
app.command()(ui)
app.command()(track)
app.command()(export)
app.command()(render)
app.command()(batch)
app.command()(bench)
app.command()(score)
app.command()(train)


@app.callback()
def _options() -> None:
    pass


def _fail(message: str) -> NoReturn:
    print("followspot:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(1)


def main() -> None:
    try:
        app(prog_name="followspot")
    except FollowspotError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
