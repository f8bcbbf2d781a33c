"""Whether tracks were made for the video that they are used with."""

import numpy as np
from numpy.typing import NDArray

from followspot.errors import InputError, naming
from followspot.formats.base import SizedTracks
from followspot.formats.project import Project
from followspot.targets import State, Track, Tracks
from followspot.video import FALLBACK_FPS, Video
from followspot.video.identity import content_of

_MOST_OFF_FRAME = 0.25  # of a target's boxes; a tracker never leaves the frame, and a person's boxes seldom do
_TIME_SLACK = 1.5  # frames


def check_fit(tracks: Tracks, video: Video) -> None:
    """What every use needs. A copy of the video, such as a render of it, passes."""
    size = f"{video.width}x{video.height}"
    if isinstance(tracks, Project | SizedTracks) and (tracks.width, tracks.height) != (video.width, video.height):
        raise InputError(f"the tracks were made for a {tracks.width}x{tracks.height} video, but {video.name} is {size}")
    if tracks.last_frame >= video.count:
        raise InputError(
            f"the tracks go up to frame {tracks.last_frame}, but {video.name} ends on frame "
            f"{video.count - 1}; are they from another video?"
        )


def check_in_view(tracks: Tracks, video: Video) -> None:
    size = f"{video.width}x{video.height}"
    off = [_is_off_frame(track.boxes, video) for track in tracks.found().tracks if len(track)]
    if off and all(each.all() for each in off):
        raise InputError(f"every box lies outside the {size} frame of {video.name}; are they from another video?")


def check_origin(tracks: Tracks, names: list[str], video: Video) -> None:
    """For hiding the targets `names`, where any sign of another video is reason enough to stop."""
    if isinstance(tracks, Project) and tracks.content and video.files and tracks.content != content_of(video):
        raise InputError(
            f"the project was made for another video than {video.name}, or that has changed since; "
            "if the boxes do fit it, export them as CSV and give that"
        )
    if isinstance(tracks, Project | SizedTracks) and tracks.frames not in (None, video.count):
        raise InputError(f"the tracks were made for {tracks.frames} frames, but {video.name} has {video.count}")
    for track in tracks.named(names).tracks:
        with naming(f"target {track.name!r}"):
            _check_boxes(track.found(), video)
            if not isinstance(tracks, Project) and not video.given_fps and video.times[0] is not None:
                _check_times(track.only(State.TRACKED), video)


def _is_off_frame(boxes: NDArray[np.float64], video: Video) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] >= (video.width, video.height)) | (boxes[:, :2] + boxes[:, 2:] <= 0)).any(1))


def _check_boxes(found: Track, video: Video) -> None:
    if not len(found):
        return
    off = _is_off_frame(found.boxes, video)
    if off.all() or (found.target.boxes and off.mean() > _MOST_OFF_FRAME):
        raise InputError(
            f"{off.sum()} of its {len(off)} boxes lie outside the {video.width}x{video.height} frame; "
            "are they from another video?"
        )
    if found.boxes.max() <= 1:
        raise InputError("its boxes are smaller than a pixel; give pixels, not shares of the frame")


def _check_times(tracked: Track, video: Video) -> None:
    timed = tracked.take(~np.isnan(tracked.times))
    times = np.array(video.times)[timed.frames]
    if len(timed) and np.ptp(timed.times - times) > _TIME_SLACK / (video.fps or FALLBACK_FPS):
        worst = np.abs(timed.times - times).argmax()
        raise InputError(
            f"its frame {timed.frames[worst]} is at {timed.times[worst]:.3f} s, but that of {video.name} is at "
            f"{times[worst]:.3f} s; if it is from this video, give the `fps` that it was tracked with"
        )
