"""Driving the page's model without a server."""

import io
import time

from footage import Oracle, number_of, true_box

from followspot import InputError, read_tracks
from followspot.formats.tracks_csv import write_csv
from followspot.ui.commands import _commands
from followspot.ui.state import ServerState


class Counting(Oracle):
    """Notes each frame that it sees, and waits on frame 30 while the gate is shut."""

    def _follow(self, picture):
        self.seen.append(number_of(picture))
        if number_of(picture) == 30:
            self.gate.wait()
        return super()._follow(picture)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def opened(state, path, fps=None):
    state.open(str(path), fps)
    until(lambda: not state.opening or state.opening.failure)
    if state.opening:
        raise InputError(state.opening.failure)
    return state.project


def do(project, command, *details):
    state = ServerState()
    state.project = project
    return _commands(state, project.id)[command](*details)


def finish(project):
    until(lambda: not project.tracking.is_running)
    until(lambda: not any(track.unfinished for track in read_tracks(project.file.path).tracks))


def as_csv(rows):
    write_csv(rows, text := io.StringIO())
    return text.getvalue()


def start_export(state, kind, suffix, options=None, **order):
    _commands(state, state.project.id)["export"]({"kind": kind, "suffix": suffix, "options": options or {}, **order})


def written(state):
    until(lambda: not state.export.is_busy)
    assert state.export.status == "done", state.export.notes
    return state.export.path


def exported(state, *arguments, **order):
    start_export(state, *arguments, **order)
    return written(state)


def held_on_frame_30(project):
    Counting.gate.clear()
    do(project, "add", 0, true_box(0))
    until(lambda: 30 in Counting.seen)


def stopped_on_frame_30(project):
    held_on_frame_30(project)
    project.stop()
    Counting.gate.set()
