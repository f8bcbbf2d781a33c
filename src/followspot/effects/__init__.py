"""Tracks made visible: a video with an effect on its targets, or a plot of the paths."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from followspot.effects.base import Effect
from followspot.effects.blur import Blur, Fill, Pixelate
from followspot.effects.boxes import Boxes
from followspot.effects.matte import Matte
from followspot.effects.paths import PICTURE_FORMATS, plot_paths
from followspot.effects.pin import Pin
from followspot.effects.review import ReviewSheet
from followspot.effects.settings import Settings
from followspot.effects.windows import Crop, Stabilise, Window
from followspot.errors import InputError, choose
from followspot.formats import FORMAT_OF_SUFFIX
from followspot.formats.belonging import check_in_view
from followspot.formats.exporting import export
from followspot.formats.sources import TracksLike, TrackSource
from followspot.outputs import replacing
from followspot.targets import Row
from followspot.video import CONTAINERS, DamagedVideoError, DrawableFrame, Progress, VideoLike, write_video

# `paths` makes a picture, not a video.
EFFECTS: dict[str, type[Effect] | None] = {
    "boxes": Boxes,
    "blur": Blur,
    "pixelate": Pixelate,
    "fill": Fill,
    "matte": Matte,
    "pin": Pin,
    "crop": Crop,
    "stabilise": Stabilise,
    "paths": None,
}
_EXTRAS = {
    "review": (PICTURE_FORMATS, "a review sheet is one of"),
    "save_path": (FORMAT_OF_SUFFIX, "a path is saved as one of"),
}
Doubts = dict[str, list[range]]  # frames, by target


def settings_of(effect: type[Effect] | None) -> dict[str, Any]:
    """Those that it takes, with their defaults."""
    usual = asdict(Settings())
    return {name: effect.defaults.get(name, usual[name]) for name in (*effect.uses, "mute")} if effect else {}


def extras_of(effect: type[Effect] | None) -> tuple[str, ...]:
    """The options that name a further file for it to write."""
    if effect is None:
        return ()
    return ("review", "save_path") if issubclass(effect, Window) else ("review",)


def render(
    video: VideoLike | None,
    tracks: TracksLike,
    output: str | os.PathLike[str],
    effect: str | None = None,
    *,
    targets: Sequence[str] = (),
    review: str | os.PathLike[str] | None = None,
    save_path: str | os.PathLike[str] | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    on_doubts: Callable[[Doubts, list[range]], None] | None = None,
    **settings: Any,
) -> Doubts:
    """Writes `video` with an effect, and returns for one that hides the frames on which each target is doubtful.

    The effect is `boxes` for a video and `paths` for a picture unless named. `settings` are the command's options.
    `on_doubts` gets those frames and the ones that are hidden whole, also where the video turns out to be damaged.
    An error that `progress` raises stops the work.
    """
    path = Path(output)
    name = effect or ("paths" if path.suffix.lower() in PICTURE_FORMATS else "boxes")
    make = choose("effect", name, EFFECTS)
    extras = {option: Path(file) for option, file in (("review", review), ("save_path", save_path)) if file}
    for setting in {*settings, *extras} - {*settings_of(make), *extras_of(make)}:
        raise InputError(f"`{setting}` is not a setting of the {name} effect")
    container = _by_suffix(path, CONTAINERS if make else PICTURE_FORMATS, f"the {name} effect writes")
    kinds = {option: _by_suffix(file, *_EXTRAS[option]) for option, file in extras.items()}
    chosen = Settings(**settings_of(make) | settings)
    damage: list[DamagedVideoError] = []
    if isinstance(tracks, Iterator):  # a run, which meets any damage before the render does
        tracks = _up_to_damage(tracks, damage.append)
    source = TrackSource(tracks, video, fps)
    if (clip := source.video) is None:
        raise InputError("name the video that the tracks belong to")
    doubts: Doubts = {}
    inputs = [*source.files, *(Path(file) for file in (chosen.image, chosen.font) if file)]
    with ExitStack() as stack:
        partial = stack.enter_context(replacing(path, overwrite=overwrite, inputs=inputs))
        partials = {
            option: stack.enter_context(replacing(file, overwrite=overwrite, inputs=inputs))
            for option, file in extras.items()
        }
        taken = source.tracks(targets, to_hide=bool(make and make.hides))
        check_in_view(taken, clip)
        if make is None:
            plot_paths(clip, taken, source.colours).save(partial, container)
        else:
            painter = make(clip, taken, chosen, source.colours)
            doubts = {name: spans for name, spans in painter.doubtful.items() if spans and make.hides}
            stretches = [span for spans in (*painter.doubtful.values(), painter.hidden_whole) for span in spans]
            sheet = ReviewSheet(stretches, clip.count, painter.fps) if review else None
            with closing(_painted(painter, sheet, progress, damage.append)) as drawables:
                write_video(drawables, partial, container, clip, mute=chosen.mute, pixel_aspect=painter.pixel_aspect)
            if sheet:
                sheet.draw().save(partials["review"], kinds["review"])
            if save_path and isinstance(painter, Window):
                export(painter.rows(), partials["save_path"], kinds["save_path"], video=clip, overwrite=True)
            if on_doubts:
                on_doubts(doubts, painter.hidden_whole)
        if damage and path.exists():
            raise DamagedVideoError(f"{damage[0]}; the older {path} is kept, so choose another name")
    if damage:
        raise DamagedVideoError(f"{damage[0]}; {path} has the frames up to there")
    return doubts


def _by_suffix(path: Path, kinds: Mapping[str, Any], rule: str) -> Any:
    if path.suffix.lower() not in kinds:
        raise InputError(f"cannot write {path}: {rule} {', '.join(kinds)}")
    return kinds[path.suffix.lower()]


def _up_to_damage(rows: Iterator[Row], on_damage: Callable[[DamagedVideoError], None]) -> Iterator[Row]:
    has_rows = False
    try:
        for row in rows:
            has_rows = True
            yield row
    except DamagedVideoError as error:
        if not has_rows:
            raise
        on_damage(error)


def _painted(
    effect: Effect, sheet: ReviewSheet | None, progress: Progress | None, on_damage: Callable[[DamagedVideoError], None]
) -> Generator[DrawableFrame, None, None]:
    try:
        with closing(effect.video.frames()) as frames:
            for frame in frames:
                drawable = effect.apply(DrawableFrame.of(frame), frame)
                if sheet:
                    sheet.add(drawable, frame.index, float(effect.pixel_aspect))
                yield drawable
                if progress:
                    progress(frame.index + 1, effect.video.count)
    except DamagedVideoError as error:
        on_damage(error)
