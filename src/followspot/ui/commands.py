"""What the page can tell the server to do. It checks the page's arguments, and leaves the edits to `Setup`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from followspot.boxes import Box, BoxLike, box_in_frame
from followspot.errors import InputError, choose
from followspot.measuring.settings import Settings
from followspot.targets import as_frame
from followspot.trackers import create
from followspot.ui import measuring, places
from followspot.ui.changes import Change
from followspot.ui.exports import Order
from followspot.ui.setups import Setup
from followspot.ui.state import ServerState


def obey(state: ServerState, identity: str, name: str, details: Mapping[str, object]) -> dict[str, object]:
    """`identity` is that of the project which the page shows. The answer says what an edit did."""
    command = choose("command", name, _commands(state, identity))
    try:
        inspect.signature(command).bind(**details)
    except TypeError as error:
        raise InputError(f"that command is malformed: {error}") from None
    change = command(**details)
    return change._asdict() if change else {}


def _commands(state: ServerState, identity: str) -> dict[str, Callable[..., Change | None]]:
    project = partial(state.current, identity)

    def in_clip(frame: int) -> int:
        if as_frame(frame) >= project().video.count:
            raise project().video.no_such_frame(frame)
        return frame

    def on(frame: int, box: BoxLike) -> tuple[int, Box]:
        """Of a box that is mostly off the picture, only the rest is kept, since a tracker looks around the centre."""
        width, height = project().video.width, project().video.height
        given = box_in_frame(box, width, height, may_be_corners=False)
        if not (0 <= given.centre[0] <= width and 0 <= given.centre[1] <= height):
            left, top, right, bottom = given.corners
            left, top = max(left, 0), max(top, 0)
            given = Box(left, top, round(min(right, width) - left, 6), round(min(bottom, height) - top, 6))
        return in_clip(frame), given

    def span(first: int, last: int) -> range:
        if in_clip(last) < in_clip(first):
            raise InputError(f"the last frame, {last}, comes before the first, {first}")
        return range(first, last + 1)

    def edit(change: Callable[..., Setup], *arguments: object, gesture: str | None = None) -> Change | None:
        return project().edit(lambda setup: change(setup, *arguments), gesture)

    def with_tracker(setup: Setup, name: str) -> Setup:
        create(name)  # names an unknown tracker or a missing extra
        return replace(setup, tracker=name)

    def with_strangers_boxes(setup: Setup) -> Setup:
        stranger = project().work.stranger
        if setup.targets or not stranger or not stranger[1].has_size_of(project().video):
            raise InputError("those boxes can be taken only into a clip of their size that has no targets yet")
        taken = Setup.of(stranger[1], project().next_key)
        return taken if setup.measuring == Settings() else replace(taken, measuring=setup.measuring)

    def edit_measuring(change: Callable[..., Settings], *arguments: object) -> Change | None:
        def checked(setup: Setup) -> Setup:
            measuring.calibration_for(settings := change(setup.measuring, *arguments), project().video)
            return replace(setup, measuring=settings)

        return edit(checked)

    return {
        "add": lambda frame, box: edit(lambda setup: setup.with_new_target(project().next_key, *on(frame, box))),
        "correct": lambda target, frame, box, gesture=None: edit(
            Setup.with_box, target, *on(frame, box), gesture=gesture
        ),
        "remove_box": lambda target, frame: edit(Setup.without_box, target, frame),
        "remove": lambda target: edit(Setup.without_target, target),
        "rename": lambda target, name, gesture=None: edit(Setup.with_name, target, name, gesture=gesture),
        "mark_absent": lambda target, first, last: edit(Setup.with_absence, target, span(first, last)),
        "mark_present": lambda target, frame: edit(Setup.with_return, target, in_clip(frame)),
        "use_tracker": lambda name: edit(with_tracker, name),
        "use_old_boxes": lambda: edit(with_strangers_boxes),
        "measure_with": lambda name, value: edit_measuring(measuring.with_option, name, value),
        "add_zone": lambda shape: edit_measuring(measuring.with_new_zone, shape),
        "change_zone": lambda name, new_name=None, shape=None: edit_measuring(
            measuring.with_zone, name, new_name, shape
        ),
        "remove_zone": lambda name: edit_measuring(measuring.without_zone, name),
        "undo": lambda revision=None: project().undo(revision),
        "redo": lambda: project().redo(),
        "stop": lambda: project().stop(),
        "resume": lambda: project().tracking.resume(),
        "open": lambda path: state.open(str(path)),
        "open_demo": lambda: state.open(str(places.demo_clip())),
        "cancel_opening": lambda: setattr(state, "opening", None),
        "export": lambda order: state.start_export(project(), Order.from_page(order)),
        "cancel_export": lambda: state.export.cancel() if state.export else None,
        "live_hold": lambda frame: state.watched().recent.hold(None if frame is None else as_frame(frame)),
        "live_follow": lambda frame, box, name: state.watched().follow(as_frame(frame), box, name and str(name)),
        "live_remove": lambda name: state.watched().remove(str(name)),
        "live_tracker": lambda name: state.watched().use_tracker(str(name)),
        "live_reconnect": state.reconnect,
        "live_close": state.stop_watching,
    }
