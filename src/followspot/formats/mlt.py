"""MLT's keyframes: as text for Kdenlive, and in a project for Shotcut."""

from collections.abc import Mapping
from typing import TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from followspot.errors import InputError
from followspot.formats.base import Export, Format, text_file
from followspot.formats.keyframes import as_ratio, keys_of, segments_of
from followspot.targets.curves import Values, interpolated, thinned
from followspot.video import VideoFile

_SHOTCUT_STEP = 5  # Shotcut passes over the keys' frame numbers, and takes them to be this far apart from the start


def _rectangle(box: Values) -> str:
    """Whole pixels, since MLT reads decimals by the locale."""
    x, y, w, h = np.rint(box).astype(int)
    return f"{x} {y} {max(w, 1)} {max(h, 1)}"


def _write_keys(export: Export, file: TextIO) -> None:
    """A key before a loss holds its box. There is always one on frame 0, where Kdenlive would put the first."""
    segments = segments_of(export)
    keys = [f"0|={_rectangle(segments[0].boxes[0])} 1"] if segments[0].frames[0] else []
    for segment in segments:
        kept = thinned(segment, export.thin, decimals=0)
        for frame, box in zip(kept.frames, kept.boxes, strict=True):
            holds = frame == kept.frames[-1] and segment is not segments[-1]
            keys.append(f"{frame}{'|' if holds else ''}={_rectangle(box)} 1")
    file.write(";".join(keys) + "\n")


def _write_project(export: Export, file: TextIO) -> None:
    """The clip on a timeline, with a Motion Tracker filter that has been analysed. Shotcut reads only `~=` keys."""
    video, keys = export.video, keys_of(export, holding=True)
    if not isinstance(video, VideoFile) or video.given_fps or not export.rate:
        raise InputError("a Shotcut project needs a video file that is played at its own times")
    last = round((video.times[-1] or 0) * export.rate)
    frames = np.arange(0, last + _SHOTCUT_STEP, _SHOTCUT_STEP)
    boxes = interpolated(frames, keys.frames, keys.boxes)
    results = ";".join(f"{frame}~={_rectangle(box)} 0" for frame, box in zip(frames, boxes, strict=True))
    rate, pixel, span = as_ratio(export.rate), video.pixel_aspect, {"in": "0", "out": str(last)}
    ratios = {"frame_rate": rate, "sample_aspect": pixel, "display_aspect": pixel * video.width / video.height}
    profile = {"description": "followspot", "width": video.width, "height": video.height, "progressive": 1}
    for name, ratio in ratios.items():
        profile |= {f"{name}_num": ratio.numerator, f"{name}_den": ratio.denominator}

    root = Element("mlt", LC_NUMERIC="C")
    SubElement(root, "profile", {name: str(value) for name, value in profile.items()}, colorspace="709")
    black = {"mlt_service": "color", "resource": "0", "length": last + 1, "set.test_audio": 0}
    _service(root, "producer", "black", black, span)
    SubElement(_service(root, "playlist", "background", {}), "entry", span, producer="black")
    source = {"mlt_service": "avformat", "resource": video.path.resolve(), "length": last + 1}
    clip = _service(root, "producer", "clip", source, span)
    tracker = {"mlt_service": "opencv.tracker", "shotcut:motionTracker.name": keys.name, "algo": "KCF"}
    _service(clip, "filter", "track", tracker | {"rect": _rectangle(boxes[0]), "shape_width": 0, "results": results})
    track = _service(root, "playlist", "playlist0", {"shotcut:video": 1, "shotcut:name": "V1"})
    SubElement(track, "entry", span, producer="clip")
    timeline = _service(root, "tractor", "tractor0", {"shotcut": 1}, span)
    for name in "background", "playlist0":
        SubElement(timeline, "track", producer=name)
    mixing = {"mlt_service": "mix", "a_track": 0, "b_track": 1, "always_active": 1, "sum": 1}
    _service(timeline, "transition", "transition0", mixing)
    blending = {"mlt_service": "frei0r.cairoblend", "a_track": 0, "b_track": 1, "disable": 1}
    _service(timeline, "transition", "transition1", blending)
    ElementTree.indent(root)
    file.write(f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n')


def _service(
    parent: Element, tag: str, name: str, properties: Mapping[str, object], span: dict[str, str] | None = None
) -> Element:
    element = SubElement(parent, tag, span or {}, id=name)
    for key, value in properties.items():
        SubElement(element, "property", name=key).text = str(value)
    return element


KEYS = Format(".txt", text_file, _write_keys, holds_one=True, options=("thin", "rate"))
SHOTCUT = Format(".mlt", text_file, _write_project, needs_video=True, holds_one=True, options=("rate",))
