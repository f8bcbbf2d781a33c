"""Whether a file is shorter than its container says. FFmpeg takes most cuts for the end of the video.

Durations and frame counts are often wrong in sound files, so only sizes in bytes are believed.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO


def _mp4(file: BinaryIO, size: int) -> bool:
    """Boxes follow each other, each starting with its length and kind."""
    place = 0
    while len(header := file.read(16)) >= 8:
        length = int.from_bytes(header[:4])
        length = int.from_bytes(header[8:]) if length == 1 else length
        if length < 8 or place + length > size:
            return length >= 8 and header[4:8] in (b"mdat", b"moof")
        place = file.seek(place + length)
    return False


def _matroska(file: BinaryIO, size: int) -> bool:
    """A header, then a segment, each with its length. Live recordings leave lengths open, and their parts follow."""
    while kind := file.read(1):
        file.read(max(0, 8 - kind[0].bit_length()))
        first = file.read(1)
        if kind[0] < 0x10 or first == b"\0":
            return False
        width = 9 - int.from_bytes(first).bit_length()
        mask = (1 << 7 * width) - 1
        length = int.from_bytes(first + file.read(width - 1)) & mask
        if length != mask and file.seek(length, os.SEEK_CUR) > size:
            return True
        if length != mask and kind == b"\x18":  # the whole segment is there
            return False
    return False


def _avi(file: BinaryIO, size: int) -> bool:
    while (header := file.read(8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length != 0xFFFFFFFF and file.seek(length, os.SEEK_CUR) > size:
            return True
    return False


def _gif(file: BinaryIO, size: int) -> bool:
    file.seek(max(0, size - 256))
    return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")


def _transport_stream(file: BinaryIO, size: int) -> bool:
    return all(size % packet for packet in (188, 192, 204))


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _mp4,
    "matroska": _matroska,
    "avi": _avi,
    "gif": _gif,
    "mpegts": _transport_stream,
}


def is_cut_short(path: Path, container_format: str) -> bool:
    check = _CHECKS.get(container_format.partition(",")[0])
    with path.open("rb") as file:
        return check is not None and check(file, path.stat().st_size)
