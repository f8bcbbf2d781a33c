"""CVAT for video 1.1."""

import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from followspot.boxes import Box, as_box
from followspot.errors import InputError
from followspot.formats.base import BoxFile, Export, Format, SizedTracks, text_file
from followspot.targets import END, STATES, Row, State, Target, Track, Tracks, as_frame, check_target_count, rounded_box
from followspot.targets.curves import interpolated, thinned
from followspot.targets.edits import rename

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_KINDS = ("box", "ellipse", "polygon", "mask")  # those that enclose an object
_MOST_FILLED = 10**7  # rows between keys, in a whole file


def _write(export: Export, file: TextIO) -> None:
    video, labels = export.video, export.labels
    assert video
    root = _add(Element("file"), "annotations", version=1.1)
    task = _add(_add(root, "meta"), "task", size=video.count, mode="interpolation")
    declared = _add(task, "labels")
    for label in export.classes:
        attributes = _add(_add(declared, "label", name=label), "attributes")
        _add(attributes, "attribute", name="name", mutable=False, input_type="text", default_value="", values="")
    _add(task, "original_size", width=video.width, height=video.height)
    ElementTree.indent(root)
    head = ElementTree.tostring(root, encoding="unicode").removesuffix("</annotations>")
    file.write(f"<?xml version='1.0' encoding='utf-8'?>\n{head}")
    # Spelt out, since ElementTree takes several times as long over thousands of boxes.
    for number, track in enumerate(track for track in export.tracks.tracks if len(track.found())):
        name = f'<attribute name="name">{html.escape(track.name)}</attribute>'
        file.write(f'  <track id="{number}" label="{html.escape(labels[track.name])}">\n')
        for frame, row, outside, occluded in _keys(track, video.count, export.thin):
            x, y, w, h = rounded_box(row)
            file.write(
                f'    <box frame="{frame}" xtl="{x:.12g}" ytl="{y:.12g}" xbr="{x + w:.12g}" ybr="{y + h:.12g}" '
                f'outside="{outside:d}" occluded="{occluded:d}" keyframe="1" z_order="0">\n      {name}\n    </box>\n'
            )
        file.write("  </track>\n")
    file.write("</annotations>\n")


def _add(parent: Element, tag: str, **texts: object) -> Element:
    """A new element, with a child for each of `texts`."""
    element = SubElement(parent, tag)
    for name, text in texts.items():
        SubElement(element, name).text = str(text)
    return element


def _keys(track: Track, count: int, thin: float | None) -> Iterator[tuple[int, Row, bool, bool]]:
    """Each visible segment is closed by an outside key, which is also occluded unless the target is marked absent."""
    segments = track.found().segments()
    starts = [int(segment.frames[0]) for segment in segments]
    edges = sorted(edge for span in track.target.absent for edge in (span.start, span.stop))
    for segment, next_start in zip(segments, [*starts[1:], count], strict=True):
        for row in thinned(segment, thin):
            yield row.frame, row, False, False
        for frame in [row.frame + 1, *(edge for edge in edges if row.frame + 1 < edge < next_start)]:
            if frame < count:
                yield frame, row, True, not track.target.is_absent(frame)


def _read(file: BoxFile, _video: object) -> Tracks:
    """Key frames are given boxes. An outside key marks the target absent up to the next key, unless it is occluded."""
    found: list[tuple[Track, str]] = []
    tasks: set[str | None] = set()
    room, size = _MOST_FILLED, None
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(file.data)):
            if element.tag == "track":
                tasks.add(element.get("task_id"))
            if len(tasks) > 1 or (element.tag == "tasks" and len(element) > 1):
                raise InputError("it is a project's export, with several videos; in CVAT, export this video's task")
            if element.tag == "original_size":
                size = {side: int(element.findtext(side) or 0) for side in ("width", "height")}
            if element.tag == "image" and any(shape.tag != "tag" for shape in element):
                raise InputError("it has shapes on images, not tracks; export from CVAT as 'CVAT for video'")
            if element.tag == "track" and any(key.tag != "attribute" for key in element):
                check_target_count(len(found) + 1)
                track = _read_track(element, room)
                room -= max(len(track) - len(element), 0)
                found.append((track, element.get("id", str(len(found)))))
                element.clear()
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not readable XML: {error}") from None
    if not found:
        raise InputError("it has no tracks of boxes; export from CVAT as 'CVAT for video'")
    uses = Counter(track.name for track, _ in found)
    names = [track.name if uses[track.name] == 1 else f"{track.name} {number}" for track, number in found]
    if len(set(names)) < len(names):
        raise InputError("two of its tracks have the same name and id")
    tracks = [replace(track, target=rename(track.target, name)) for (track, _), name in zip(found, names, strict=True)]
    if size and all(size.values()):
        return SizedTracks(tracks, width=size["width"], height=size["height"])
    return Tracks(tracks)


def _read_track(element: Element, room: int) -> Track:
    own_name = (element.findtext("*/attribute[@name='name']") or "").strip()
    name = own_name or element.get("label", "object")
    shapes = [key for key in element if key.tag != "attribute"]
    for kind in (key.tag for key in shapes if key.tag not in _KINDS):
        raise InputError(
            f"the track {name!r} is of the kind {kind}, which gives no box; delete it, or draw it as a box"
        )
    keys = sorted(((*_read_box(key), key.attrib) for key in shapes), key=lambda key: key[0])
    # CVAT exports a Shape as a track that ends on the next frame, which says nothing of where the object is then.
    if not own_name and len(keys) == 2 and keys[0][1] and not keys[1][1] and keys[1][0] == keys[0][0] + 1:
        del keys[1]
    rows, absent, between = [], [], []
    for (frame, box, _), (following, next_box, _) in pairwise(keys):
        if frame == following and box != next_box:
            raise InputError(f"the track {name!r} has two boxes on frame {frame}")
        if box and following > frame + 1:
            between.append(range(frame + 1, following))
    if sum(map(len, between)) > room:
        raise InputError(f"more than {_MOST_FILLED:,} frames lie between its keys, which is the limit")
    for (frame, box, flags), following in zip(keys, [*(key[0] for key in keys[1:]), END], strict=True):
        if box is not None:
            rows.append(Row(frame, None, name, box, 1, State.TRACKED if flags.get("keyframe") == "0" else State.GIVEN))
        elif flags.get("occluded") != "1":
            absent.append(range(frame, following))
    boxes = {row.frame: row.box for row in rows if row.box and row.state is State.GIVEN}
    return _filled(Track.from_rows(Target(name, boxes, absent), rows), between)


def _filled(track: Track, between: list[range]) -> Track:
    """As CVAT shows it, with straight lines between the keys. Before an outside key, the box is held."""
    if not between:
        return track
    frames = np.concatenate([np.arange(span.start, span.stop) for span in between])
    before = np.searchsorted(track.frames, frames) - 1
    boxes = interpolated(frames, track.frames, track.boxes)
    is_held = np.repeat(~np.isin([span.stop for span in between], track.frames), list(map(len, between)))
    boxes[is_held] = track.boxes[before[is_held]]
    filling = track.take(before).with_columns(frame=frames, box=boxes, state=STATES.index(State.TRACKED))
    both = Track.joined(track.target, [track, filling])
    return both.take(np.argsort(both.frames))


def _read_box(key: Element) -> tuple[int, Box | None]:
    try:
        frame = as_frame(int(key.attrib["frame"]))
        if key.get("outside") == "1":
            return frame, None
        left, top, right, bottom = _corners_of(key)
        if float(key.get("rotation", 0)) % 180:
            raise InputError("it is rotated, and only upright boxes can be tracked")
        return frame, as_box((left, top, round(right - left, 9), round(bottom - top, 9)))
    except KeyError as error:
        raise InputError(f"the box on frame {key.get('frame')} lacks {error}") from None
    except ValueError as error:
        raise InputError(f"the box on frame {key.get('frame')}: {error}") from None


def _corners_of(key: Element) -> list[float]:
    def numbers(*names: str) -> list[float]:
        return [float(key.attrib[name]) for name in names]

    if key.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return [x - across, y - down, x + across, y + down]
    if key.tag == "polygon":
        points = np.array(re.split("[,;]", key.attrib["points"]), float).reshape(-1, 2)
        return [*points.min(0).tolist(), *points.max(0).tolist()]
    if key.tag == "mask":
        return list(Box(*numbers("left", "top", "width", "height")).corners)
    return numbers(*_CORNERS)


_is_cvat = re.compile(r"\s*<(\?xml|annotations)").match
FORMAT = Format(".xml", text_file, _write, read=_read, recognises=_is_cvat, needs_video=True, options=("label", "thin"))
