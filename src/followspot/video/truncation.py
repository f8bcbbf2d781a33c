"""Whether a file is shorter than its container says. FFmpeg takes most cuts for the end of the video.

Durations and frame counts are often wrong in sound files, so only sizes in bytes are believed.
"""

import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_PACK = bytes.fromhex("060e2b34020501010d01020101")
_MXF_HEADER, _MXF_FOOTER, _MXF_LAST_INDEX = (_MXF_PACK + bytes([kind]) for kind in (2, 4, 17))
_PACKET_START = re.compile(rb"(?s)\x00\x00\x01[\xbb-\xff](..)")
_WINDOW = 2**17  # bytes at either end of a file that are searched


def _tail(file: BinaryIO, size: int, length: int = _WINDOW) -> bytes:
    file.seek(max(0, size - length))
    return file.read()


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


def _flv(file: BinaryIO, size: int) -> bool:
    """The header may have the size. Each tag starts with its length, and most writers repeat that after it."""
    found = re.search(rb"(?s)\x08filesize\0(.{8})", file.read(2048))
    if found and struct.unpack(">d", found[1])[0] > size:
        return True
    last = int.from_bytes(_tail(file, size, 4))
    if 11 <= last < size and int.from_bytes(_tail(file, size, last + 4)[1:4]) == last - 11:
        return False
    place = file.seek(13)
    while header := file.read(4):
        place = file.seek(place + 15 + int.from_bytes(header[1:]))
    return place > size + 4


def _asf(file: BinaryIO, size: int) -> bool:
    properties = file.read(_WINDOW).partition(_ASF_PROPERTIES)[2]
    is_broadcast = int.from_bytes(properties[72:73]) & 1
    return not is_broadcast and int.from_bytes(properties[24:32], "little") > size


def _mxf(file: BinaryIO, size: int) -> bool:
    """Once a recording is closed, it has a footer, and most often the header says where."""
    header = file.read(_WINDOW).partition(_MXF_HEADER)[2][2:].ljust(64, b"\0")
    start = 1 + (header[0] & 127 if header[0] & 128 else 0)
    if footer := int.from_bytes(header[start + 24 : start + 32]):
        return footer >= size
    return not any(map(_tail(file, size).__contains__, (_MXF_FOOTER, _MXF_LAST_INDEX)))


def _ogg(file: BinaryIO, size: int) -> bool:
    """The last page says that it is the last, and lists the lengths of its parts."""
    page = _tail(file, size).rpartition(b"OggS\0")[2]
    return len(page) < 22 or not page[0] & 4 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])


def _nut(file: BinaryIO, size: int) -> bool:
    """It ends with its index, and that with its own length."""
    file.seek(max(0, size - int.from_bytes(_tail(file, size, 12)[:8])))
    return file.read(2) != b"NX"


def _program_stream(file: BinaryIO, size: int) -> bool:
    """After the last pack header come packets that each start with their length."""
    pack, place = _tail(file, size).rpartition(b"\0\0\1\xba")[2], 0
    while place <= len(pack) and (found := _PACKET_START.search(pack, place)):
        place = found.end() + int.from_bytes(found[1])
    return place > len(pack)


def _y4m(file: BinaryIO, size: int) -> bool:
    """Its frames are all of one length."""
    start, marker = len(file.readline()), file.readline()
    length = len(marker)
    for line in file:
        if line.endswith(marker):
            return bool((size - start) % (length + len(line) - len(marker)))
        length += len(line)
    return False


def _ends_with(ending: bytes) -> Callable[[BinaryIO, int], bool]:
    return lambda file, size: not _tail(file, size, 256).rstrip(b"\0\r\n").endswith(ending)


def _transport_stream(file: BinaryIO, size: int) -> bool:
    return all(size % packet for packet in (188, 192, 204))


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _mp4,
    "matroska": _matroska,
    "avi": _avi,
    "flv": _flv,
    "asf": _asf,
    "mxf": _mxf,
    "ogg": _ogg,
    "nut": _nut,
    "mpeg": _program_stream,
    "yuv4mpegpipe": _y4m,
    "dv": lambda file, size: bool(size % 24000),  # its frames have 120,000 or 144,000 bytes, or a multiple
    "gif": _ends_with(b"\0;"),
    "apng": _ends_with(b"IEND\xaeB`\x82"),
    **dict.fromkeys(["mjpeg", "jpeg_pipe"], _ends_with(b"\xff\xd9")),
    "mpegts": _transport_stream,
}


def is_cut_short(path: Path, container_format: str) -> bool:
    check = _CHECKS.get(container_format.partition(",")[0])
    with path.open("rb") as file:
        return check is not None and check(file, path.stat().st_size)
