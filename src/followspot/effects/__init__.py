"""Tracks made visible: a video with boxes, a blur or a following crop, or a plot of the paths."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from followspot.effects.base import Effect, Settings
from followspot.effects.blur import Blur, Pixelate
from followspot.effects.boxes import Boxes
from followspot.effects.crop import Crop
from followspot.effects.paths import PICTURE_FORMATS, plot_paths
from followspot.errors import InputError, choose
from followspot.formats.sources import TracksLike, TrackSource
from followspot.outputs import replacing
from followspot.targets import Row
from followspot.video import CONTAINERS, DamagedVideoError, DrawableFrame, Progress, Video, VideoLike, write_video

# `paths` makes a picture, not a video.
EFFECTS: dict[str, type[Effect] | None] = {
    "boxes": Boxes,
    "blur": Blur,
    "pixelate": Pixelate,
    "crop": Crop,
    "paths": None,
}


def render(
    video: VideoLike | None,
    tracks: TracksLike,
    output: str | os.PathLike[str],
    effect: str | None = None,
    *,
    targets: Sequence[str] = (),
    fps: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **settings: float | str,
) -> dict[str, list[range]]:
    """Writes `video` with an effect, and returns for a blur the frames on which each target was not found.

    The effect is `boxes` for a video and `paths` for a picture unless named. `settings` are the command's options.
    An error that `progress` raises stops the work.
    """
    path = Path(output)
    suffix = path.suffix.lower()
    name = effect or ("paths" if suffix in PICTURE_FORMATS else "boxes")
    make = choose("effect", name, EFFECTS)
    if suffix not in (suffixes := CONTAINERS if make else PICTURE_FORMATS):
        raise InputError(f"cannot write {path}: the {name} effect writes {', '.join(suffixes)}")
    for setting in settings.keys() - (make.uses if make else ()):
        raise InputError(f"`{setting}` is not a setting of the {name} effect")
    chosen = Settings(**settings)  # type: ignore[arg-type]
    damage: list[DamagedVideoError] = []
    if isinstance(tracks, Iterator):  # a run, which meets any damage before the render does
        tracks = _up_to_damage(tracks, damage.append)
    source = TrackSource(tracks, video, fps)
    if (clip := source.video) is None:
        raise InputError("name the video that the tracks belong to")
    with replacing(path, overwrite=overwrite, inputs=source.files) as partial:
        if make is None:
            plot_paths(clip, source.tracks(targets)).save(partial, PICTURE_FORMATS[suffix])
            unsure = {}
        else:
            painter = make(clip, source.tracks(targets), chosen)
            with closing(_painted(clip, painter, progress, damage.append)) as drawables:
                write_video(drawables, partial, CONTAINERS[suffix], clip)
            unsure = painter.unsure
        if damage and path.exists():
            raise DamagedVideoError(f"{damage[0]}; the older {path} is kept, so choose another name")
    if damage:
        raise DamagedVideoError(f"{damage[0]}; {path} has the frames up to there")
    return unsure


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
    video: Video, effect: Effect, progress: Progress | None, on_damage: Callable[[DamagedVideoError], None]
) -> Generator[DrawableFrame, None, None]:
    try:
        with closing(video.frames()) as frames:
            for frame in frames:
                yield effect.apply(DrawableFrame.of(frame), frame.index)
                if progress:
                    progress(frame.index + 1, video.count)
    except DamagedVideoError as error:
        on_damage(error)
