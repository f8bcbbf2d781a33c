"""Text or an image that moves with each target."""

import math
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from followspot.boxes import Box
from followspot.effects.base import Effect
from followspot.effects.lettering import lettering, undrawable
from followspot.effects.palette import INK
from followspot.effects.shapes import OUTWARDS, box_mask
from followspot.errors import InputError
from followspot.shots import shots_of
from followspot.targets import Track, gaps, united, within
from followspot.targets.curves import Values, gaussian, interpolated
from followspot.video import DrawableFrame, Frame

_LONGEST_BRIDGE = 0.5  # seconds for which a lost target keeps its pin
_SIZE_STEADINESS = 0.25  # seconds; a size that wavers is noticed more than a place that does
_TEXT_HEIGHT = 0.07  # of the picture's shorter side
_PLATE_OPACITY = 0.65
_TALLEST_LABEL = 600  # pixels; a larger one is enlarged from that


class Pin(Effect):
    uses = ("text", "image", "offset", "height", "grow", "colour", "font", "steadiness")
    defaults: ClassVar[dict[str, Any]] = {"colour": "white", "steadiness": 0.04}

    def prepare(self) -> None:
        settings = self.settings
        if settings.text is not None and settings.image:
            raise InputError("a pin is either `text` or an `image`; render twice for both")
        image = _read_image(settings.image) if settings.image else None
        tracks = [track for track in self.tracks.found().tracks if len(track)]
        shots = shots_of(self.video, self.tracks.tracks)
        self._pins = [self._pin_for(track, image, shots) for track in tracks]

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        for sticker, frames, places in self._pins:
            if (row := np.searchsorted(frames, frame.index)) < len(frames) and frames[row] == frame.index:
                sticker.draw(drawable, places[row])
        return drawable

    def _pin_for(
        self, track: Track, image: Image.Image | None, shots: list[range]
    ) -> tuple["_Sticker", NDArray[np.int64], Values]:
        """With the frames on which it shows, and its corners on each."""
        settings, first = self.settings, Box(*next(iter(track.target.boxes.values()), track.boxes[0]))
        frames, rows = self._path_of(track, shots)
        scales = np.exp(rows[:, 2:]) / math.sqrt(first.w * first.h) if settings.grow else np.ones((len(rows), 1))
        if image is None:
            text = track.name if settings.text is None else str(settings.text)
            usual = _TEXT_HEIGHT * min(self.video.width, self.video.height) * max(len(text.splitlines()), 1)
            height = settings.height or max(usual, 18)
            image = self._label(text, height * min(scales.max(), 4))
            # Above the box, whose height is taken as it was first, so that the label stays rigid.
            offset = settings.shift or (0, -(first.h + height) / 2 - height / 4)
        else:
            height, offset = settings.height or first.h, settings.shift or (0, 0)
        halves = np.array([height * image.width / image.height / float(self.pixel_aspect), height]) * scales / 2
        centres = rows[:, :2] + np.multiply(offset, scales)
        if settings.shift is None and not settings.image:  # a name is there to be read
            centres = np.minimum(np.maximum(centres, halves), (self.video.width, self.video.height) - halves)
        return _Sticker(image, 2 * halves.max(0)), frames, np.hstack([centres - halves, centres + halves])

    def _path_of(self, track: Track, shots: list[range]) -> tuple[NDArray[np.int64], Values]:
        """Frames, with the smoothed centre and logarithm of the size. Short losses within a shot are bridged."""
        frames, rows = [], []
        present = gaps(track.target.absent, self.video.count)
        for part in (track.between(span.start, span.stop) for shot in shots for span in within(present, shot)):
            spans = part.spans()
            bridges = [range(before.stop, after.start) for before, after in pairwise(spans)]
            for span in united([*spans, *(gap for gap in bridges if len(gap) <= _LONGEST_BRIDGE * self.fps)]):
                frames.append(np.arange(span.start, span.stop))
                boxes = interpolated(frames[-1], part.frames, part.boxes)
                centres = gaussian(boxes[:, :2] + boxes[:, 2:] / 2, self.settings.steadiness * self.fps)
                sizes = gaussian(np.log(boxes[:, 2:]).mean(1, keepdims=True), _SIZE_STEADINESS * self.fps)
                rows.append(np.hstack([centres, sizes]))
        return np.concatenate(frames), np.vstack(rows)

    def _label(self, text: str, height: float) -> Image.Image:
        """On a rounded plate that sets it off from any scene. It is drawn at twice the size, to stay sharp."""
        font = self.settings.font and str(self.settings.font)
        if missing := undrawable(text, font):
            raise InputError(f"no font here has {missing[:10]!r}; give one that does with `font`")
        size = max(round(min(2 * height, _TALLEST_LABEL) / 1.5 / max(len(text.splitlines()), 1)), 4)
        letters = Image.fromarray(lettering(text, size, font))
        is_dark = sum(self.settings.rgb) < 200
        label = Image.new("RGBA", letters.size)
        plate = (*((255, 255, 255) if is_dark else INK), round(255 * _PLATE_OPACITY))
        ImageDraw.Draw(label).rounded_rectangle((0, 0, label.width - 1, label.height - 1), size / 3, plate)
        ink = Image.new("RGBA", letters.size, self.settings.rgb)
        ink.putalpha(letters)
        return Image.alpha_composite(label, ink)


class _Sticker:
    """Drawn at fractions of a pixel, since whole steps would judder against the target."""

    def __init__(self, image: Image.Image, largest: Values) -> None:
        size = np.minimum(np.rint(largest).clip(1), image.size).astype(int).tolist()
        self._pixels = np.pad(np.asarray(image.resize(size, Image.Resampling.LANCZOS)), ((1, 1), (1, 1), (0, 0)))
        self._layers: dict[object, list[NDArray[np.float32]]] = {}

    def draw(self, drawable: DrawableFrame, corners: Values) -> None:
        area = box_mask(drawable, corners + OUTWARDS, 0).box
        opacity, *colours = self._layers_for(drawable)
        for window, plane, colour in zip(drawable.windows(area), drawable.planes, colours, strict=False):
            # Where the middle of each sample lies in the image, which has a clear border.
            places = [
                (start + (np.arange(count) + 0.5) * step - near) / (far - near) * (length - 2) + 0.5
                for start, count, step, near, far, length in zip(
                    (area.y, area.x),
                    window.shape,
                    drawable.steps(plane),
                    corners[1::-1],
                    corners[:1:-1],
                    opacity.shape,
                    strict=True,
                )
            ]
            window[:] = window * (1 - _sampled(opacity, places)) + _sampled(colour, places) + 0.5

    def _layers_for(self, drawable: DrawableFrame) -> list[NDArray[np.float32]]:
        """Opacity, and each plane's samples multiplied by it."""
        picture = drawable.picture
        if (kind := (drawable.depth, picture.colorspace, picture.color_range, picture.color_trc)) not in self._layers:
            opacity = self._pixels[..., 3] / np.float32(255)
            planes = drawable.samples_of(self._pixels[..., :3])
            self._layers[kind] = [opacity, *(np.float32(plane) * opacity for plane in planes)]
        return self._layers[kind]


def _sampled(layer: NDArray[np.float32], places: list[Values]) -> NDArray[np.float32]:
    for axis, along in enumerate(places):
        along = along.clip(0, layer.shape[axis] - 1.001)
        before = along.astype(int)
        first, share = layer.take(before, axis), np.expand_dims(along - before, 1 - axis).astype(np.float32)
        layer = first + share * (layer.take(before + 1, axis) - first)
    return layer


def _read_image(path: str) -> Image.Image:
    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a picture, or it is damaged or too large"
        raise InputError(f"cannot read {path}: {cause}") from None
