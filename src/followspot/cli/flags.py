"""Targets as options give them: `--box face=10,20,30,40@4.5s --absent face=100-150`."""

import shlex
from collections.abc import Sequence

from followspot.boxes import as_box
from followspot.errors import InputError
from followspot.targets import Target, parse_absence, parse_moment, split_name
from followspot.targets.edits import NewBox, merged
from followspot.workflows.tracking import Clip


def parse_targets(clip: Clip, boxes: Sequence[str], frames: Sequence[str], absences: Sequence[str]) -> list[Target]:
    """They go on top of those in the clip's project or box file."""
    video, known = clip.video, clip.known_targets()
    if not known and not boxes:
        raise InputError(f"give a box with --box X,Y,W,H, or draw one with: followspot ui {shlex.quote(video.name)}")
    if len(frames) not in (0, 1, len(boxes)) or (frames and not boxes):
        raise InputError("--frame says where a --box is: give one for all boxes, or one for each")
    moments = frames if len(frames) > 1 else [frames[0] if frames else "0"] * len(boxes)
    new = []
    for text, moment in zip(boxes, moments, strict=True):
        name, rest = split_name(text)
        numbers, at, own_moment = rest.partition("@")
        new.append(NewBox(name, parse_moment(own_moment if at else moment, video), as_box(numbers)))
    absent = [parse_absence(text, video) for text in absences]
    targets = merged(known, new, absent, "as in --box cat=10,20,30,40@50")
    clip.check_typed(targets)
    return targets
