"""Writes docs/reference.md from the command's help and the library's docstrings."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import typer

import followspot
from followspot.cli import app
from followspot.video import Video

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
GUIDES = {
    "ui": "page",
    "track": "tracking",
    "export": "formats",
    "render": "rendering",
    "measure": "measuring",
    "batch": "tracking",
    "bench": "evaluation",
    "score": "evaluation",
    "label": "training",
    "train": "training",
}


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        context = typer.Context(command)
        guide = f" See [the guide]({GUIDES[name]}.md)." if name in GUIDES else ""
        yield f"### followspot {name}\n\n{' '.join(command.help.split())}{guide}\n"
        yield "| Argument or option | Meaning |\n| --- | --- |"
        for form, meaning in (parameter.get_help_record(context) for parameter in command.params):
            yield f"| `{_cell(form)}` | {_cell(' '.join(meaning.split()))} |"
        yield ""


def _entry(name: str, thing: object) -> str:
    """Types are left to the editor, where they do not crowd out the names."""
    if inspect.isfunction(thing) or hasattr(thing, "__match_args__"):
        parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
        name += str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
    return f"`{name}`\n\n" + re.sub(r"(?m)^(?=.)", "  ", inspect.getdoc(thing)) + "\n"


def _library() -> Iterator[str]:
    for name in sorted({*followspot.__all__} - {"opencv"}, key=lambda name: (name[0].isupper(), name)):
        yield "- " + _entry(name, getattr(followspot, name))
    yield "- " + _entry("opencv.create", followspot.opencv.create)
    for owner, methods in (followspot.Tracker, "init update"), (Video, "frames frames_backwards frame frame_at"):
        for method in methods.split():
            yield "- " + _entry(f"{owner.__name__.lower()}.{method}", getattr(owner, method))


def text() -> str:
    head = "# Reference\n\n`python scripts/reference.py` writes this page from the code.\n\n## The command\n"
    return "\n".join([head, *_commands(), "## The library\n\nAll of these are in `followspot`.\n", *_library()])


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
