"""The names of cameras, streams and pipes, and what FFmpeg has to be told to open each."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

STANDARD_INPUT = "-"
_CAMERA = "camera:"
_STREAM = re.compile(r"(https?|rtsps?|rtmps?|rtp|srt|tcp|udp)://", re.IGNORECASE)
# FFmpeg's device on each system, and how it spells a camera.
_DEVICES = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}:none"), "win32": ("dshow", "video={}")}
# AVFoundation opens only at the top rate of one of the camera's modes, and few have FFmpeg's default of 29.97.
_USUAL_RATES = "30", "60", "25", "30000/1001", "24", "50", "20", "15", "10", "5"

# FFmpeg would study a stream for 5 s, and 20 frames or more to guess a rate that their timestamps give anyway.
_QUICK_START = {"analyzeduration": "500000", "fpsprobesize": "0"}
_PROTOCOL_OPTIONS = {
    "rtsp": {"rtsp_flags": "prefer_tcp"},
    # The system's buffer has to hold a key frame. When FFmpeg's own is full, frames are lost and the run goes on.
    "udp": {"buffer_size": str(2**22), "overrun_nonfatal": "1"},
}
_LOSSY_PROTOCOLS = {"rtp", "rtsp", "rtsps", "srt", "udp"}


class Address(NamedTuple):
    name: str  # for messages: it shows no password or token
    url: str
    attempts: list[dict[str, str]]  # options, tried in turn
    device: str | None = None
    is_pipe: bool = False  # its writer may pause for as long as it likes
    loses_frames: bool = False


def is_live(name: str) -> bool:
    return name == STANDARD_INPUT or _is_camera(name) or bool(_STREAM.match(name)) or Path(name).is_fifo()


def parse_address(text: str) -> Address:
    if _is_camera(text):
        device, spelling = _DEVICES.get(sys.platform, _DEVICES["linux"])
        url = spelling.format(text.removeprefix(_CAMERA)) if text.startswith(_CAMERA) else text
        attempts = [_QUICK_START | {"framerate": rate} for rate in _USUAL_RATES] if device == "avfoundation" else []
        return Address(text, url, attempts or [_QUICK_START], device, loses_frames=True)
    if match := _STREAM.match(text):
        protocol, rest = match[1].lower(), text[match.end(1) :]
        name, options = re.sub(r"(?<=://)[^/]*@|\?.*", "", text), _QUICK_START | _PROTOCOL_OPTIONS.get(protocol, {})
        return Address(name, protocol + rest, [options], loses_frames=protocol in _LOSSY_PROTOCOLS)
    if text == STANDARD_INPUT:
        return Address("standard input", "fd:", [_QUICK_START], is_pipe=True)  # unlike "pipe:", it seeks in a file
    return Address(text, f"file:{text}", [_QUICK_START], is_pipe=True)


def _is_camera(name: str) -> bool:
    return name.startswith((_CAMERA, "/dev/video"))
