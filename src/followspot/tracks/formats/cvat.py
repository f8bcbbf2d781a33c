"""CVAT for video 1.1."""

from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape
from typing import IO, TextIO
from xml.etree import ElementTree

from followspot.boxes import Box, as_box
from followspot.errors import InputError
from followspot.trackers.base import State
from followspot.tracks.curves import thinned
from followspot.tracks.formats.table import rounded
from followspot.tracks.model import END, Row, Target, Track, Tracks, as_frame, as_name, check_target_count
from followspot.video import Video

_NAME_ATTRIBUTE = (
    "<attributes><attribute><name>name</name><mutable>False</mutable><input_type>text</input_type>"
    "<default_value></default_value><values></values></attribute></attributes>"
)


def write_cvat(tracks: Tracks, file: TextIO, video: Video, labels: Mapping[str, str], thin: float | None) -> None:
    file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta><task>\n')
    file.write(f"    <size>{video.count}</size><mode>interpolation</mode>\n    <labels>\n")
    for label in dict.fromkeys(labels.values()):
        file.write(f"      <label><name>{escape(label)}</name>{_NAME_ATTRIBUTE}</label>\n")
    file.write(f"    </labels>\n    <original_size><width>{video.width}</width><height>{video.height}</height>")
    file.write("</original_size>\n  </task></meta>\n")
    for number, track in enumerate(track for track in tracks.tracks if len(track.found())):
        file.write(f'  <track id="{number}" label="{escape(labels[track.name])}">\n')
        for frame, row, outside, occluded in _keys(track, video.count, thin):
            x, y, w, h = rounded(row)
            corners = f'xtl="{x:.12g}" ytl="{y:.12g}" xbr="{x + w:.12g}" ybr="{y + h:.12g}"'
            file.write(
                f'    <box frame="{frame}" {corners} outside="{outside:d}" occluded="{occluded:d}" keyframe="1"'
                f' z_order="0"><attribute name="name">{escape(track.name)}</attribute></box>\n'
            )
        file.write("  </track>\n")
    file.write("</annotations>\n")


def _keys(track: Track, count: int, thin: float | None) -> Iterator[tuple[int, Row, bool, bool]]:
    """Each visible run is closed by an outside key, which is also occluded unless the target is marked absent."""
    runs = track.found().runs()
    starts = [int(run.frames[0]) for run in runs]
    edges = sorted(edge for span in track.target.absent for edge in (span.start, span.stop))
    for run, next_start in zip(runs, [*starts[1:], count], strict=True):
        for row in thinned(run, thin):
            yield row.frame, row, False, False
        for frame in [row.frame + 1, *(edge for edge in edges if row.frame + 1 < edge < next_start)]:
            if frame < count:
                yield frame, row, True, not track.target.is_absent(frame)


def read_cvat(file: IO[bytes]) -> Tracks:
    """Key frames are given boxes. An outside key marks the target absent up to the next key, unless it is occluded."""
    found: list[tuple[str, str, Target, list[Row]]] = []
    try:
        for _, element in ElementTree.iterparse(file):
            if element.tag == "track" and element.find("box") is not None:
                check_target_count(len(found) + 1)
                name = (element.findtext("box/attribute[@name='name']") or "").strip() or element.get("label", "object")
                found.append((as_name(name), element.get("id", str(len(found))), *_read_track(element)))
                element.clear()
    except (ElementTree.ParseError, LookupError, UnicodeError) as error:
        raise InputError(f"it is not readable XML: {error}") from None
    if not found:
        raise InputError("it has no tracks of boxes; export from CVAT as 'CVAT for video'")
    uses = Counter(name for name, *_ in found)
    names = [name if uses[name] == 1 else f"{name} {number}" for name, number, *_ in found]
    if len(set(names)) < len(names):
        raise InputError("two of its tracks have the same name and id")
    named = list(zip(names, found, strict=True))
    return Tracks.from_rows(
        (row._replace(id=name) for name, (*_, rows) in named for row in rows),
        (Target(name, target.boxes, target.absent) for name, (_, _, target, _) in named),
    )


def _read_track(element: ElementTree.Element) -> tuple[Target, list[Row]]:
    keys = sorted(((*_read_box(key), key.attrib) for key in element.iter("box")), key=lambda key: key[0])
    rows, absent = [], []
    for (frame, box, flags), following in zip(keys, [*(key[0] for key in keys[1:]), END], strict=True):
        if box is not None:
            rows.append(Row(frame, None, "", box, 1.0, State.TRACKED if flags.get("keyframe") == "0" else State.GIVEN))
        elif flags.get("occluded") != "1":
            absent.append(range(frame, following))
    boxes = {row.frame: row.box for row in rows if row.box and row.state is State.GIVEN}
    return Target(element.get("label") or "object", boxes, absent), rows


def _read_box(key: ElementTree.Element) -> tuple[int, Box | None]:
    try:
        frame = as_frame(int(key.attrib["frame"]))
        if key.get("outside") == "1":
            return frame, None
        left, top, right, bottom = (float(key.attrib[name]) for name in ("xtl", "ytl", "xbr", "ybr"))
        if float(key.get("rotation", 0)) % 180:
            raise InputError("it is rotated, and only upright boxes can be tracked")
        return frame, as_box((left, top, round(right - left, 9), round(bottom - top, 9)))
    except KeyError as error:
        raise InputError(f"the box on frame {key.get('frame')} lacks {error}") from None
    except ValueError as error:
        raise InputError(f"the box on frame {key.get('frame')}: {error}") from None
