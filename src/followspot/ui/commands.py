"""What the page can tell the server to do. It checks the page's arguments, and leaves the edits to the library."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from followspot.boxes import Box, BoxLike, box_in_frame
from followspot.errors import InputError, choose
from followspot.targets import Target, as_frame, edits
from followspot.trackers import create
from followspot.ui import places
from followspot.ui.exports import BackgroundExport
from followspot.ui.open_project import Setup
from followspot.ui.state import ServerState


def obey(state: ServerState, identity: str, name: str, details: Mapping[str, object]) -> None:
    """`identity` is that of the project which the page shows."""
    command = choose("command", name, _commands(state, identity))
    try:
        inspect.signature(command).bind(**details)
    except TypeError as error:
        raise InputError(f"that command is malformed: {error}") from None
    command(**details)


def _commands(state: ServerState, identity: str) -> dict[str, Callable[..., None]]:
    project = partial(state.current, identity)

    def in_clip(frame: int) -> int:
        if as_frame(frame) >= project().video.count:
            raise project().video.no_such_frame(frame)
        return frame

    def given(frame: int, box: BoxLike) -> dict[int, Box]:
        return {in_clip(frame): box_in_frame(box, project().video.width, project().video.height)}

    def span(first: int, last: int) -> range:
        if in_clip(last) < in_clip(first):
            raise InputError(f"the last frame, {last}, comes before the first, {first}")
        return range(first, last + 1)

    def edit(key: int, change: Callable[..., Target], *arguments: object) -> None:
        project().edit(lambda setup: setup.with_target(key, change(setup.target(key), *arguments)))

    def with_tracker(name: str, setup: Setup) -> Setup:
        create(name)  # names an unknown tracker or a missing extra
        return replace(setup, tracker=name)

    return {
        "add": lambda frame, box: project().edit(lambda setup: setup.with_new_target(given(frame, box))),
        "correct": lambda target, frame, box: edit(target, edits.add_boxes, given(frame, box)),
        "remove_box": lambda target, frame: edit(target, edits.remove_box, frame),
        "remove": lambda target: project().edit(lambda setup: setup.with_target(target, None)),
        "rename": lambda target, name: edit(target, edits.rename, name),
        "mark_absent": lambda target, first, last: edit(target, edits.mark_absent, [span(first, last)]),
        "mark_present": lambda target, frame: edit(target, edits.mark_present, [in_clip(frame)]),
        "use_tracker": lambda name: project().edit(partial(with_tracker, name)),
        "undo": lambda: project().undo(),
        "redo": lambda: project().redo(),
        "stop": lambda: project().stop(),
        "resume": lambda: project().tracking.resume(),
        "open": lambda path: state.open(str(path)),
        "open_demo": lambda: state.open(str(places.demo_clip())),
        "cancel_opening": lambda: setattr(state, "opening", None),
        "export": lambda kind, suffix, targets, options, as_is: state.start_export(
            partial(BackgroundExport, project(), kind, suffix, targets, options, as_is)
        ),
        "cancel_export": lambda: state.export.cancel() if state.export else None,
    }
