"""A quick reader for a long CSV just as followspot writes it. Anything else is left to the general reader."""

import io

import numpy as np
from numpy.typing import NDArray

from followspot.formats.sheets import unescape_cell
from followspot.targets import MAX_FRAME, STATES, State, Target, Track, Tracks, as_name, check_target_count

_HEADER = b"frame,time,id,x,y,w,h,confidence,state"
_COLUMNS = [("frame", "i8"), ("time", "f8"), ("id", "O"), ("box", "f8", 4), ("confidence", "f8"), ("state", "S8")]
_FURTHEST = 1e6  # pixels
_SHORTEST = 2**16  # bytes; below this, there is nothing to gain


def read_plain_csv(data: bytes) -> Tracks | None:
    """None unless every row is whole and valid, so that all messages come from the general reader."""
    header, _, body = data.partition(b"\n")
    if header.rstrip(b"\r") != _HEADER or len(body.strip()) < _SHORTEST or b'"' in body:
        return None
    # An empty cell becomes one that is no number, and no name either.
    body = body.replace(b",,,,,", b",nan,nan,nan,nan,").replace(b",,", b", nan,")
    try:
        lines = io.TextIOWrapper(io.BytesIO(body), "utf-8")
        return _tracks(np.loadtxt(lines, np.dtype(_COLUMNS), comments=None, delimiter=",", ndmin=1))
    except ValueError:
        return None


def _tracks(rows: NDArray[np.void]) -> Tracks | None:
    codes = np.full(len(rows), -1)
    for code, state in enumerate(STATES):
        codes[rows["state"] == state.encode()] = code
    boxes, is_absent = rows["box"], codes == STATES.index(State.ABSENT)
    is_valid = (
        (codes >= 0)
        & (rows["frame"] >= 0)
        & (rows["frame"] <= MAX_FRAME)
        & (np.isnan(rows["time"]) | ((rows["time"] >= 0) & (rows["time"] < np.inf)))
        & np.where(is_absent, np.isnan(boxes).all(1), (abs(boxes) < _FURTHEST).all(1) & (boxes[:, 2:] > 0).all(1))
        & (abs(rows["confidence"] - 0.5) <= 0.5)
    )
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(rows["id"]))}
    check_target_count(len(numbers))
    if not is_valid.all() or any(as_name(cell) != cell for cell in numbers):
        return None
    owners = np.fromiter(map(numbers.__getitem__, rows["id"]), int)
    tracks = []
    for number, cell in enumerate(numbers):
        own = np.flatnonzero(owners == number)
        columns = {name: rows[name][own] for name in ("frame", "time", "box", "confidence")}
        if (np.diff(columns["frame"]) <= 0).any():
            return None
        tracks.append(Track.from_columns(Target(unescape_cell(cell), {}), state=codes[own], **columns))
    return Tracks.from_tracks(tracks) if len({track.name for track in tracks}) == len(tracks) else None
