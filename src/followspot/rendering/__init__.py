"""Tracks made visible: a video with boxes, a blur or a following crop, or a plot of the paths."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from followspot.errors import InputError, choose
from followspot.outputs import replacing
from followspot.rendering.effect import Effect, Settings
from followspot.rendering.following import Crop
from followspot.rendering.overlay import Boxes
from followspot.rendering.plot import PICTURE_FORMATS, plot_paths
from followspot.rendering.privacy import Blur, Pixelate
from followspot.tracks.running import Progress
from followspot.tracks.sources import Source, TracksLike
from followspot.video import DamagedVideoError, Video
from followspot.video.canvas import Canvas
from followspot.video.writing import CONTAINERS, write_video

# `paths` makes a picture, not a video.
EFFECTS: dict[str, type[Effect] | None] = {
    "boxes": Boxes,
    "blur": Blur,
    "pixelate": Pixelate,
    "crop": Crop,
    "paths": None,
}


def render(
    video: Any,
    tracks: TracksLike,
    output: str | os.PathLike[str],
    effect: str | None = None,
    *,
    targets: Sequence[str] = (),
    fps: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **settings: Any,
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
        raise InputError(f"--{setting.replace('_', '-')} is not a setting of the {name} effect")
    chosen = Settings(**settings)
    source = Source(tracks, video, fps)
    if (clip := source.video) is None:
        raise InputError("name the video that the tracks belong to")
    damage: list[DamagedVideoError] = []
    with replacing(path, overwrite=overwrite, inputs=source.files) as partial:
        if make is None:
            plot_paths(clip, source.tracks(targets)).save(partial, PICTURE_FORMATS[suffix])
            return {}
        painter = make(clip, source.tracks(targets), chosen)
        with closing(_painted(clip, painter, progress, damage.append)) as canvases:
            write_video(canvases, partial, CONTAINERS[suffix], clip)
        if damage and path.exists():
            raise DamagedVideoError(f"{damage[0]}; the older {path} is kept, so choose another name")
    if damage:
        raise DamagedVideoError(f"{damage[0]}; {path} has the frames up to there")
    return painter.unsure


def _painted(
    video: Video, effect: Effect, progress: Progress | None, on_damage: Callable[[DamagedVideoError], None]
) -> Generator[Canvas, None, None]:
    try:
        with closing(video.frames()) as frames:
            for frame in frames:
                yield effect.apply(Canvas.of(frame), frame.index)
                if progress:
                    progress(frame.index + 1, video.count)
    except DamagedVideoError as error:
        on_damage(error)
