"""An export or a render, written in the background by the functions that the commands use."""

import io
import secrets
import threading
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from followspot.effects import EFFECTS, Doubts, extras_of, render, settings_of
from followspot.effects.blur import describe_hiding
from followspot.effects.paths import PICTURE_FORMATS
from followspot.errors import InputError, choose, describe_and_log
from followspot.formats import FORMATS
from followspot.formats.base import Export
from followspot.formats.exporting import export, name_for_file
from followspot.measuring.wording import remarks
from followspot.targets import Tracks, describe_spans
from followspot.ui.open_project import OpenProject
from followspot.ui.places import as_path, free_path
from followspot.ui.scratch import scratch_folder, without_scratch
from followspot.ui.setups import Setup
from followspot.video import CONTAINERS, DamagedVideoError
from followspot.workflows.measuring import measure

_FORMAT_DEFAULTS = {"scale": Export.scale, "shape": Export.shape, "dataset": False}
CATALOGUE: dict[str, dict[str, Any]] = {
    name: {
        "group": "editor" if kind.holds_one else "data",
        "suffixes": [kind.suffix],
        "options": {option: _FORMAT_DEFAULTS.get(option) for option in ("smooth", *kind.options)},
    }
    for name, kind in FORMATS.items()
} | {
    name: {
        "group": "picture",
        "suffixes": list(CONTAINERS if effect else PICTURE_FORMATS),
        "options": settings_of(effect) | {extra: bool(effect and effect.hides) for extra in extras_of(effect)},
    }
    for name, effect in EFFECTS.items()
}
_MEASUREMENTS = {"motion": (".csv", "frames"), "totals": (".csv", "targets"), "report": (".html", None)}
CATALOGUE |= {name: {"group": "measured", "suffixes": [end], "options": {}} for name, (end, _) in _MEASUREMENTS.items()}
_SHOW_NO_NAMES = {"blur", "pixelate", "fill", "matte", "crop", "stabilise"}  # so a new name does not outdate them
_EXTRAS = {"review": "-review.png", "save_path": "-path.csv"}  # options that name a file, which the page only asks for
_MOST_NAMED = 3  # targets in a file's name
_LONGEST_STEM = 200  # bytes, which leaves room for a number and a suffix


class Order(msgspec.Struct):
    """It names the targets to leave out, so that one which the page has not yet heard of is never left unblurred."""

    kind: str
    suffix: str
    options: dict[str, Any] = {}
    without: list[int] = []
    only: int | None = None  # for the kinds that take one target
    as_is: bool = False  # stops tracking, and accepts the frames that are tracked so far

    @classmethod
    def from_page(cls, content: object) -> "Order":
        try:
            order = msgspec.convert(content, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"that command is malformed: {error}") from None
        entry = choose("export", order.kind, CATALOGUE)
        choose("file type", order.suffix, dict.fromkeys(entry["suffixes"]))
        for option in order.options:
            choose("option", option, entry["options"])
        for option in order.options.keys() & {"image", "font"}:
            order.options[option] = str(as_path(str(order.options[option])))
        return order

    def keys_in(self, setup: Setup) -> list[int]:
        return [key for key in setup.targets if key not in self.without and self.only in (None, key)]


def _labelled(setup: Setup, doubts: Doubts) -> Doubts:
    labels = {target.name: f"“{setup.label(key)}”" for key, target in setup.targets.items()}
    return {labels[name]: spans for name, spans in doubts.items()}


class _CancelledError(Exception):
    pass


class BackgroundExport:
    """It waits for its targets to be tracked, and holds them as they are then. `on_end` is called however it ends."""

    def __init__(self, project: OpenProject, order: Order, on_end: Callable[[], None]) -> None:
        self.project, self._order, self._on_end = project, order, on_end
        self.id, self.status, self.share, self.notes = secrets.token_hex(4), "waiting", 0.0, list[str]()
        self.path: Path | None = None
        self.extras: dict[str, Path] = {}  # by option
        self._taken: tuple[Setup, object] | None = None  # the setup that is written, and its `_basis`
        self._cancelled = threading.Event()
        if order.as_is:
            project.stop()
        else:
            project.tracking.resume()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self.status in ("waiting", "writing")

    @property
    def is_outdated(self) -> bool:
        """The same order would now give another file."""
        return bool(self._taken and self._taken[1] != self._basis())

    def describe(self) -> dict[str, Any]:
        status, setup = self.status, self._taken[0] if self._taken else self.project.setup
        held = self._order.keys_in(setup)
        return {
            "id": self.id,
            "project": self.project.id,
            "clip": Path(self.project.video.name).name,
            "order": msgspec.structs.asdict(self._order),
            "holds": [setup.label(key) for key in held],
            "leavesOut": [label for label in self._labels_but(held) if self._order.only is None],
            "status": "gone" if status == "done" and self.path and not self.path.exists() else status,
            "isOutdated": self.is_outdated,
            "share": self.share,
            "path": self.path and str(self.path),
            "extras": list(self.extras),
            "notes": self.notes[:],
        }

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def zipped(self) -> bytes:
        """A folder, which a browser can't download as it is."""
        assert self.path
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(filter(Path.is_file, self.path.rglob("*"))):
                archive.write(file, file.relative_to(self.path.parent))
        return buffer.getvalue()

    def _labels_but(self, keys: list[int]) -> list[str]:
        setup = self.project.setup
        return [setup.label(key) for key in setup.targets if key not in keys]

    def _basis(self) -> object:
        """All that the file depends on. Finished rows follow from a target and the tracker."""
        with self.project.lock:
            setup, shows_names = self.project.setup, self._order.kind not in _SHOW_NO_NAMES
            return (setup.tracker, self._order.kind in _MEASUREMENTS and setup.measuring), [
                (
                    shows_names and setup.targets[key].name,
                    setup.targets[key].boxes,
                    setup.targets[key].absent,
                    [part.last_change for part in self.project.unfinished_parts(key)],
                )
                for key in self._order.keys_in(setup)
            ]

    def _run(self) -> None:
        try:
            setup, tracks = self._wait_for_tracks()
            self.status, self.share = "writing", 0
            self._write(setup, tracks)
            self.status = "done"
        except _CancelledError:
            self.status = "cancelled"
        except Exception as error:  # or the page would wait for ever
            self.notes, self.status = [without_scratch(describe_and_log(error))], "failed"
        self._on_end()

    def _wait_for_tracks(self) -> tuple[Setup, Tracks]:
        project, order = self.project, self._order
        while True:
            with project.lock:
                if not (keys := order.keys_in(setup := project.setup)):
                    raise InputError("its targets have been removed")
                if order.as_is or not project.tracking.is_running or not any(map(project.unfinished_parts, keys)):
                    snapshot = project.snapshot()
                    chosen = snapshot.named([setup.targets[key].name for key in keys]).tracks
                    self._taken = setup, self._basis()
                    break
            self._note(project.tracking.progress()[0], 1)
            self._cancelled.wait(0.05)
        for key, track in zip(keys, chosen, strict=True):
            if track.unfinished and not order.as_is:
                raise InputError("tracking stopped before the end; resume it, or export what is tracked so far")
            if track.unfinished:
                spans = describe_spans(track.unfinished)
                self.notes.append(f"“{setup.label(key)}” is not fully tracked on frames {spans}")
        return setup, replace(snapshot, tracks=[replace(track, unfinished=()) for track in chosen])

    def _write(self, setup: Setup, tracks: Tracks) -> None:
        project, order = self.project, self._order
        folder, stem = project.file.path.parent, self._stem(setup)
        is_one_each = CATALOGUE[order.kind]["group"] == "editor" and len(tracks.tracks) > 1
        suffix = "" if is_one_each or order.options.get("dataset") else order.suffix  # a folder has none
        with scratch_folder(folder) as scratch:
            path, damage = scratch / f"{stem}{suffix}", None
            extras = {name: scratch / f"{stem}{end}" for name, end in _EXTRAS.items() if order.options.get(name)}
            options: dict[str, Any] = {**order.options, **dict.fromkeys(_EXTRAS), **extras}
            try:
                if order.kind in FORMATS:
                    if is_one_each:
                        path.mkdir()
                    self._export(setup, tracks, path / f"{order.kind}{order.suffix}" if is_one_each else path)
                elif order.kind in _MEASUREMENTS:
                    measured = measure(tracks, path, video=project.video, table=_MEASUREMENTS[order.kind][1])
                    self.notes += remarks(measured.summary)
                else:
                    with project.tracking.making_room(), project.frames.making_room():
                        warn = partial(self._warn_of_doubts, setup)
                        render(project.video, tracks, path, order.kind, progress=self._note, on_doubts=warn, **options)
            except DamagedVideoError as error:
                if not path.exists():
                    raise
                damage = error  # the frames up to there are kept
            self.path = path.rename(free_path(folder, stem, suffix))
            for name, file in extras.items():
                self.extras[name] = file.rename(free_path(folder, self.path.stem, _EXTRAS[name]))
        if damage:
            self.notes.append(str(damage).replace(str(path), "the export"))

    def _export(self, setup: Setup, tracks: Tracks, path: Path) -> None:
        order, video = self._order, self.project.video
        _, doubts, notes = export(tracks, path, order.kind, video=video, progress=self._note, **order.options)
        self.notes += notes
        for label, spans in _labelled(setup, doubts).items():
            self.notes.append(f"{label} is doubtful on frames {describe_spans(spans, 8)}")

    def _warn_of_doubts(self, setup: Setup, doubts: Doubts, whole: list[range]) -> None:
        self.notes += describe_hiding(_labelled(setup, doubts), whole, self._order.options.get("when_lost"))

    def _stem(self, setup: Setup) -> str:
        """Such as `clip-cat+dog-blur`."""
        names = [name_for_file(setup.label(key)) for key in self._order.keys_in(setup)]
        held = "+".join(filter(None, names)) if len(names) <= _MOST_NAMED else f"{len(names)}-targets"
        kind = "" if self._order.suffix == f".{self._order.kind}" else self._order.kind
        stem = "-".join(filter(None, [Path(self.project.video.name).stem, held, kind]))
        return stem.encode(errors="ignore")[:_LONGEST_STEM].decode(errors="ignore")

    def _note(self, done: float, total: int | None) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.share = done / (total or 1)
