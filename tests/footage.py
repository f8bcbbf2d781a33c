"""Clips for tests: a textured square on a textured ground, with each frame's number drawn in its top rows."""

import struct
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from followspot import Box, Result, State, Tracker
from followspot.cli import app

WIDTH, HEIGHT, SIDE = 192, 128, 32


def texture(seed, width, height, cell):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // cell + 1, width // cell + 1, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def true_box(index):
    return (round(80 + 50 * np.sin(index / 14)), round(56 + 22 * np.sin(index / 9)), SIDE, SIDE)


def picture(index, width=WIDTH, height=HEIGHT):
    pixels = texture(1, width, height, 24) // 3 + 80
    x, y, w, h = true_box(index)
    pixels[y : y + h, x : x + w] = texture(2, w, h, 6)
    for bit in range(12):
        pixels[:16, 16 * bit : 16 * bit + 16] = 255 * (index >> bit & 1)
    return pixels


def number_of(frame):
    bits = np.asarray(frame)[8, 8:192:16, 1] > 127
    return sum(int(bit) << place for place, bit in enumerate(bits))


def write_clip(
    path,
    count=40,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    rate=25,
    stamps=None,
    draw=picture,
    setup=None,
    **opening,
):
    """`stamps` are times in milliseconds. `setup` gets the container and the stream before the first frame."""
    with av.open(f"file:{path}", "w", **opening) as container:
        stream = container.add_stream(codec, rate, options=options or {"g": "12"})
        stream.codec_context.height, stream.codec_context.width = draw(0).shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.time_base = Fraction(1, 1000 if stamps else rate)
        if setup:
            setup(container, stream)
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(index)), "rgb24")
            frame.pts, frame.time_base = stamps[index] if stamps else index, stream.codec_context.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def with_box(path, kinds, content):
    """Replaces what the last MP4 box of the last of `kinds` holds. The others are the boxes around it."""
    data = bytearray(path.read_bytes())
    place = data.rindex(kinds[-1]) - 4
    growth = 8 + len(content) - int.from_bytes(data[place : place + 4])
    data[place + 8 : place + 8 + len(content) - growth] = content
    for kind in reversed(kinds):
        place = data.rindex(kind, 0, place + 8) - 4
        data[place : place + 4] = (int.from_bytes(data[place : place + 4]) + growth).to_bytes(4)
    path.write_bytes(data)
    return path


def with_crop(path, x, y, w, h):
    """Gives an MP4 or MOV a clean aperture: a size, and how far its centre is from the picture's."""
    data = path.read_bytes()
    start = data.rindex(b"stsd") + 12
    entry = data[start : start + int.from_bytes(data[start : start + 4])]
    aperture = struct.pack(">I4s8i", 40, b"clap", w, 1, h, 1, 2 * x + w - WIDTH, 2, 2 * y + h - HEIGHT, 2)
    content = entry[8:86] + aperture + entry[86:]
    return with_box(path, [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", entry[4:8]], content)


class Oracle(Tracker):
    """Reads the frame's number and answers with the true box, moved by however far its first box was off.

    So every row shows which frame it was made from, and which given box.
    """

    def _start(self, picture, box):
        self.offset = np.subtract(box, true_box(number_of(picture)))

    def _follow(self, picture):
        return Result(Box(*(self.offset + true_box(number_of(picture))).tolist()), 0.9, State.TRACKED)


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "followspot", *map(str, arguments)], capture_output=True, text=True, **options
    )


def run(*arguments):
    """The command, without starting a process: errors are raised instead of printed."""
    return app(list(map(str, arguments)), standalone_mode=False)
