"""The frames that the page shows. They come from the tracker's own reader, so they are the tracker's own pixels."""

import copy
import io
import struct
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np
from PIL import Image, ImageDraw

from followspot.boxes import Box
from followspot.crops import Picture, crop
from followspot.errors import InputError
from followspot.video import Frame, Frames, Video, VideoFile

_KEPT_PIXELS = 26 * 1920 * 1088
_LEAST_KEPT, _MOST_KEPT = 4, 120
_SEEK_COST = 20  # in frames
_LEAD = 6  # a jump keeps this many earlier frames, most of which had to be decoded anyway
_QUICK_PIXELS = 20 * 1920 * 1088  # what can be decoded without the hand on the timeline noticing
_GLIMPSE_SIZE = 288, 162
_BAND = 128  # rows
_IDLE = 3  # seconds
_CROP_SIDE = 144
_CROP_REACH = 1.3  # a crop's side over the box's longer one


class FrameCache:
    """Keeps the frames around the last one asked for, so that a step either way needs no seek."""

    def __init__(self, video: Video, room: int | None = None) -> None:
        self._video = video.for_tracking()
        self._room = room or min(max(_KEPT_PIXELS // (video.width * video.height), _LEAST_KEPT), _MOST_KEPT)
        self._kept: dict[int, Frame] = {}
        self._keeping = threading.Lock()
        self._reading = threading.Lock()
        self._reading_back = threading.Lock()
        self._reader: Frames | None = None
        self._next = self._place = 0

    def frame(self, index: int) -> Frame:
        self._place = index
        if index not in self._kept and index + 1 in self._kept:
            self._read_back(index + 1)
        if kept := self._kept.get(index):
            return kept
        with self._reading:
            return self._kept.get(index) or self._read_to(index)

    def within_reach(self, index: int) -> int:
        """For scrubbing: this frame if it is quick to get, and otherwise the key frame before it."""
        key = self._video.key_before(index)
        start = self._next if self._can_walk_to(index) else key
        is_quick = index in self._kept or (index - start) * self._video.width * self._video.height <= _QUICK_PIXELS
        return index if is_quick else key

    def expect_steps_back(self, index: int) -> None:
        """Going backwards costs a seek, so it is made while the frames that are kept last."""
        first = index
        while first - 1 in self._kept:
            first -= 1
        is_going_back = index + 3 in self._kept  # the page asks for no more than one frame ahead
        if first and is_going_back and index - first < self._room // 2 and not self._reading_back.locked():
            threading.Thread(target=self._read_back, args=[first], name="followspot-page-earlier").start()

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """Keeps few frames, for as long as an encoder needs the memory."""
        usual, self._room = self._room, _LEAST_KEPT
        self.close()
        try:
            yield
        finally:
            self._room = usual

    def close(self) -> None:
        """Frees its memory. It can still be used."""
        with self._reading, self._keeping:
            self._kept.clear()
            if self._reader:
                self._reader.close()
            self._reader = None

    def _can_walk_to(self, index: int) -> bool:
        """A seek costs some frames' time to start, and then goes about twice as fast as walking."""
        if self._reader is None or index < self._next:
            return False
        return index - self._next <= _SEEK_COST or index - self._next <= (index - self._video.key_before(index)) // 2

    def _read_to(self, index: int) -> Frame:
        lead = min(_LEAD, self._room - 1)
        if self._reader is None or not self._can_walk_to(index):
            if self._reader:
                self._reader.close()
            # The first frame is shown before the file is indexed.
            start = max(index - lead, self._video.key_before(index)) if index else 0
            # A file's decoder works ahead by itself, and any more would take the cores from the frame that is wanted.
            is_file = isinstance(self._video, VideoFile)
            self._reader = self._video.frames_on_demand(start) if is_file else self._video.frames(start)
        reader, self._reader = self._reader, None  # one that fails is not used again
        for frame in reader:
            if index - frame.index <= lead:
                self._keep(frame)
            if frame.index == index:
                self._reader, self._next = reader, index + 1
                return frame
        raise self._video.no_such_frame(index)

    def _read_back(self, stop: int) -> None:
        with self._reading_back, suppress(InputError):  # damage is reported when that frame is asked for
            if stop - 1 not in self._kept and abs(self._place - stop) < self._room:
                start = self._place - self._room + 3
                with closing(self._video.frames(min(start, stop - 1), stop)) as frames:
                    for frame in frames:
                        self._keep(frame)

    def _keep(self, frame: Frame) -> None:
        frame = copy.deepcopy(frame)  # a decoder's frame would keep all of that decoder's buffers alive
        with self._keeping:
            self._kept[frame.index] = frame
            while len(self._kept) > self._room:
                del self._kept[max(self._kept, key=lambda index: abs(index - self._place))]


class SideReader:
    """Reads frames away from the user's place. It holds a decoder, and so memory, only while it is in use."""

    def __init__(self, video: Video) -> None:
        self._frames = FrameCache(video, room=1)
        self._closing: threading.Timer | None = None
        self._lock = threading.Lock()

    def frame(self, index: int) -> Frame:
        with self._lock:
            if self._closing:
                self._closing.cancel()
            frame = self._frames.frame(index)
            self._closing = threading.Timer(_IDLE, self._frames.close)
            self._closing.daemon = True
            self._closing.start()
            return frame


def exact(frame: Frame) -> bytes:
    """BMP, which loses nothing, and is many times quicker to make and to read than PNG.

    It is made in bands, since Pillow's writer would take five copies of the whole frame.
    """
    height, width, _ = frame.shape
    stride = -(-3 * width // 4) * 4
    header = struct.pack("<2sI4xI Iii HH 24x", b"BM", 54 + stride * height, 54, 40, width, -height, 1, 24)
    bands = (Image.fromarray(frame[top : top + _BAND, :]) for top in range(0, height, _BAND))
    return b"".join([header, *(band.tobytes("raw", "BGR", stride) for band in bands)])


def quick(frame: Frame, width: int) -> bytes:
    """For playing: a JPEG that is at least `width` wide, if the frame is."""
    image = Image.fromarray(np.asarray(frame))
    return _encoded(image.reduce(max(1, image.width // max(width, 1))), "JPEG", quality=88)


def glimpse(picture: Picture, box: Box) -> bytes:
    """A small picture around a box, which takes next to nothing from the tracker."""
    width, height = _GLIMPSE_SIZE
    rows, columns = picture.shape[:2]
    step = max(1, round(min(2.5 * max(box.w / width, box.h / height), max(columns / width, rows / height))))
    left, top = (
        int(max(0, min(centre - step * side / 2, limit - step * side)))
        for centre, side, limit in zip(box.centre, _GLIMPSE_SIZE, (columns, rows), strict=True)
    )
    image = Image.fromarray(picture[top : top + step * height : step, left : left + step * width : step])
    corners = (np.subtract(box.corners, (left, top) * 2) / step).tolist()
    ImageDraw.Draw(image).rectangle(corners, outline="white", width=2)
    return _encoded(image, "JPEG", quality=85)


def close_up(picture: Picture, box: Box, pixel_aspect: float) -> bytes:
    """A square around a box, dimmed outside it, so that a box that is off shows even when it is small."""
    side = _CROP_REACH * max(box.w * pixel_aspect, box.h)
    region = Box.around(*box.centre, side / pixel_aspect, side)
    pixels = crop(picture, region, _CROP_SIDE, _CROP_SIDE, outside=0)
    across, down = (round(_CROP_SIDE * (1 - share) / 2) for share in (box.w / region.w, box.h / region.h))
    shown = pixels // 2
    shown[down:-down, across:-across] = pixels[down:-down, across:-across]
    return _encoded(Image.fromarray(shown), "JPEG", quality=85)


def _encoded(image: Image.Image, format: str, **options: int) -> bytes:
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()
