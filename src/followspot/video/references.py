"""Telling, without decoding, that no other frame depends on an H.264 packet."""

import re

import av

# The byte that begins a unit holds nal_ref_idc, which is 0 if nothing refers to it (H.264, section 7.4.1).
_REFERENCE_BITS = 0x60
_START_OF_REFERENCE = re.compile(rb"\x00\x00\x01[\x20-\xff]")


def is_disposable(packet: av.Packet, extradata: bytes | None) -> bool:
    """False in doubt. Units follow their lengths where the extradata is an avcC record, and start codes otherwise."""
    data = memoryview(packet)
    if not extradata or extradata[0] != 1 or len(extradata) < 5:
        return bytes(data[:4]).startswith((b"\0\0\1", b"\0\0\0\1")) and not _START_OF_REFERENCE.search(data)
    width, place = (extradata[4] & 3) + 1, 0
    while place + width < len(data):
        if data[place + width] & _REFERENCE_BITS:
            return False
        place += width + int.from_bytes(data[place : place + width])
    return place == len(data)
