"""A script for Blender, which loads the clip and gives it a motion track."""

from typing import TextIO

from followspot.errors import InputError
from followspot.formats.base import Export, Format, text_file
from followspot.formats.keyframes import segments_of

_SCRIPT = """\
# Open this in Blender's Text Editor and run it. The track is then in the Movie Clip Editor.
import bpy

PATH = {path!a}
NAME = {name!a}
# The frame from 1, the centre and half the size as shares of the picture with y upwards, and whether it is disabled.
MARKERS = [
{markers}]

clip = bpy.data.movieclips.load(PATH, check_existing=True)
clip.use_fake_user = True
track = clip.tracking.tracks.new(name=NAME, frame=MARKERS[0][0])
for frame, x, y, across, up, is_disabled in MARKERS:
    marker = track.markers.insert_frame(frame, co=(x, y))
    marker.pattern_corners = (-across, -up), (across, -up), (across, up), (-across, up)
    marker.search_min, marker.search_max = (-2 * across, -2 * up), (2 * across, 2 * up)
    marker.mute = is_disabled
"""


def _write(export: Export, file: TextIO) -> None:
    """Blender holds a marker until the next, so a disabled one stands beside each end of a found stretch."""
    video, segments = export.video, segments_of(export)
    if not video or not video.files:
        raise InputError("Blender loads the clip from a file; name it with `video`")
    markers, size = {}, (video.width, video.height)
    for segment in segments:
        places = [
            f"{x:.6f}, {1 - y:.6f}, {across:.6f}, {up:.6f}"
            for (x, y), (across, up) in zip(segment.centres / size, segment.boxes[:, 2:] / size / 2, strict=True)
        ]
        first = int(segment.frames[0]) + 1
        markers[first - 1], markers[first + len(places)] = f"{places[0]}, True", f"{places[-1]}, True"
        markers |= {frame: f"{place}, False" for frame, place in enumerate(places, first)}
    lines = "".join(f"    ({frame}, {markers[frame]}),\n" for frame in sorted(markers) if frame)
    file.write(_SCRIPT.format(path=str(video.files[0].resolve()), name=segments[0].name, markers=lines))


FORMAT = Format(".py", text_file, _write, needs_video=True, holds_one=True)
