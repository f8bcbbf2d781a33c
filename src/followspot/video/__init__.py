"""Upright frames with timestamps, from files, folders of images, cameras and streams."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL.Image import Image

from followspot.crops import Picture
from followspot.errors import InputError
from followspot.machine import check_threads
from followspot.video.addresses import is_live
from followspot.video.base import DamagedVideoError, Frames, Progress, Video
from followspot.video.containers import CONTAINERS
from followspot.video.decoding import FALLBACK_FPS
from followspot.video.drawing import Colour, DrawableFrame, Mask
from followspot.video.files import VideoFile
from followspot.video.frame import Frame
from followspot.video.images import IMAGE_SUFFIXES, ImageSequence, list_images, open_images
from followspot.video.live import LiveVideo
from followspot.video.memory import FramesInMemory
from followspot.video.newest import NewestFrames
from followspot.video.stacks import is_tiff
from followspot.video.writing import write_video

VideoLike = Video | str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Iterable[Picture | Image]


def open_video(
    source: str | os.PathLike[str], *, fps: float | None = None, threads: int | None = None, live: bool = False
) -> Video:
    """A video file, a folder of images, a TIFF stack, `camera:NAME`, a stream's address, or `-` for standard input.

    `fps` spaces the frames evenly, in place of any times of their own. `threads` limits the decoder's threads.
    With `live`, each frame that is taken is the newest, and `dropped` counts those that were passed over.
    """
    check_threads(threads)
    video = _open(os.fspath(source), threads).at_rate(fps)
    return as_live(video) if live else video


def open_to_track(source: str | os.PathLike[str], *, fps: float | None = None, threads: int | None = None) -> Video:
    """As `open_video(...).for_tracking()`, but a file is being decoded already when this returns."""
    check_threads(threads)
    return _open(os.fspath(source), threads, is_tracked_next=True).at_rate(fps)


def as_live(video: Video) -> Video:
    return video if isinstance(video, NewestFrames) else NewestFrames(video)


def as_video(source: VideoLike, *, fps: float | None = None, threads: int | None = None) -> Video:
    """As `open_video`, but also takes a `Video`, a list of image files, or any iterable of images."""
    if isinstance(source, Video):
        return source.at_rate(fps)
    if isinstance(source, str | os.PathLike):
        return open_video(source, fps=fps, threads=threads)
    if not isinstance(source, Iterable):
        raise InputError(f"a video is a path or an iterable of frames, not {type(source).__name__}")
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | os.PathLike):
        return open_images(source, fps=fps)
    return FramesInMemory(source).at_rate(fps)


def _open(name: str, threads: int | None, is_tracked_next: bool = False) -> Video:
    if is_live(name):
        return LiveVideo(name, threads)
    if not name or not (path := Path(name)).exists():
        raise InputError(f"cannot read {name or repr(name)}: there is no such file or folder")
    if path.is_dir():
        return ImageSequence(path, list_images(path))
    if path.suffix.lower() in IMAGE_SUFFIXES or is_tiff(path):
        return ImageSequence(path, [path])
    return VideoFile(path, threads, is_tracked_next=is_tracked_next)
