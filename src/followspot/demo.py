"""A clip of balloons at dusk, drawn from nothing, and the whole job done on it."""

import math
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from followspot.boxes import Box
from followspot.effects import render
from followspot.errors import InputError
from followspot.formats.exporting import export
from followspot.outputs import replacing
from followspot.video import CONTAINERS, Colour, DrawableFrame, as_video, write_video
from followspot.workflows.tracking import track

WIDTH, HEIGHT, FRAMES, FPS = 640, 360, 150, 30
_PAN = 300  # pixels that the nearest hills move
_SKY = [(28, 42, 96), (96, 92, 160), (236, 142, 130), (255, 208, 140)]
_HILLS = [(176, 116, 140), (122, 84, 128), (72, 56, 104), (34, 32, 66)]
_BALLOON_SHAPE = 1.36  # height over width


class DemoFiles(NamedTuple):
    clip: Path
    tracks: Path
    tracked: Path


def run_demo(folder: Path) -> DemoFiles:
    """Takes names that are free, so it never replaces a file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    choices = (
        DemoFiles(*(folder / name.format(end) for name in ("clip{}.mp4", "tracks{}.csv", "tracked{}.mp4")))
        for end in endings
    )
    files = next(files for files in choices if not any(map(Path.exists, files)))
    write_demo_clip(files.clip)
    export(track(files.clip, {"balloon": balloon_box(0)}), files.tracks)
    render(files.clip, files.tracks, files.tracked)
    return files


def write_demo_clip(path: Path) -> None:
    scene = as_video(map(_Scene().draw, range(FRAMES)), fps=FPS)
    with replacing(path, overwrite=False) as partial:
        write_video(map(DrawableFrame.of, scene.frames()), partial, CONTAINERS[".mp4"], scene)


def balloon_box(frame: int) -> Box:
    """Where the red balloon is. It comes nearer as it crosses the picture."""
    share = frame / (FRAMES - 1)
    width = 50 + 34 * math.sin(2.2 * share) ** 2
    centre = 110 + 430 * share + 26 * math.sin(7 * share), 215 - 95 * share - 48 * math.sin(7.5 * share)
    return Box(*(round(value, 2) for value in Box.around(*centre, width, width * _BALLOON_SHAPE)))


class _Scene:
    def __init__(self) -> None:
        random = np.random.default_rng(7)
        self._sky = _sky(random)
        self._hills = [_ridge(random, 215 + 34 * depth, colour) for depth, colour in enumerate(_HILLS)]
        self._red = _balloon([(226, 44, 56), (255, 240, 220)])
        self._blue = _balloon([(40, 110, 190), (120, 210, 220)])
        self._gold = _balloon([(250, 180, 50), (60, 140, 110), (250, 180, 50), (240, 120, 40)])

    def draw(self, frame: int) -> Image.Image:
        share = frame / (FRAMES - 1)
        picture = self._sky.copy()
        for depth, hills in enumerate(self._hills, 1):
            _place(picture, hills, -_PAN * share * (depth / len(self._hills)) ** 2, HEIGHT - hills.height, hills.width)
        _place(picture, self._blue, 470 - 250 * share, 70 + 40 * share, 34)
        _place(picture, self._gold, 330 - 210 * share, 150 - 90 * share, 44)
        x, y, width, _ = balloon_box(frame)
        _place(picture, self._red, x, y, width)
        return picture


def _place(picture: Image.Image, sprite: Image.Image, x: float, y: float, width: float) -> None:
    """Pastes at a fraction of a pixel, so that slow things glide."""
    scale = sprite.width / width
    if (factor := int(scale)) > 1:
        sprite, scale = sprite.reduce(factor), scale / factor
    left, top = max(math.floor(x), 0), math.floor(y)
    size = min(math.ceil(width) + 1, WIDTH), math.ceil(sprite.height / scale) + 1
    moves = (scale, 0, (left - x) * scale, 0, scale, (top - y) * scale)
    moved = sprite.transform(size, Image.Transform.AFFINE, moves, Image.Resampling.BILINEAR)
    picture.paste(moved, (left, top), moved)


def _noise(random: np.random.Generator, width: int, height: int, across: int, down: int) -> NDArray[Any]:
    """Smooth noise with four levels of detail."""
    layers = (Image.fromarray(random.standard_normal((down << n, across << n), np.float32)) for n in range(4))
    return np.sum(
        [np.asarray(layer.resize((width, height), Image.Resampling.BICUBIC)) / 2**n for n, layer in enumerate(layers)],
        0,
    )


def _sky(random: np.random.Generator) -> Image.Image:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    sky = np.dstack([np.interp(y, [0, 90, 175, 235], channel) for channel in zip(*_SKY, strict=True)])
    clouds = np.clip(_noise(random, WIDTH, HEIGHT, 4, 12) - 0.3, 0, 1.5) * 0.3 * np.clip(y / 130, 0.15, 1)
    sky += ((255, 200, 190) - sky) * clouds[..., None]
    from_sun = np.hypot(x - 440, y - 192)
    glow = np.maximum(0.75 * np.exp(-from_sun / 70), np.clip(22 - from_sun, 0, 1))
    sky += ((255, 244, 205) - sky) * glow[..., None]
    return Image.fromarray(sky.astype(np.uint8))


def _ridge(random: np.random.Generator, level: int, colour: Colour) -> Image.Image:
    width, top = WIDTH + _PAN + 2, level - 45
    y = np.arange(top, HEIGHT)[:, None]
    below = y - level - 13 * _noise(random, width, 1, 9, 1).clip(-3, 3)
    mist = np.clip(below / 160, 0, 0.3) + 0.012 * _noise(random, width, HEIGHT - top, 30, 6)
    pixels = colour + np.subtract(_SKY[2], colour) * mist[..., None]
    return Image.fromarray(np.dstack([pixels, 255 * below]).clip(0, 255).astype(np.uint8))


def _balloon(stripes: list[Colour], width: int = 240) -> Image.Image:
    height = round(width * _BALLOON_SHAPE)
    y, x = np.mgrid[:height, :width] / (width / 2) - 1
    radius = np.where(y < 0.45, np.sqrt(np.clip(1 - y * y, 1e-6, 1)), 0.893 - 0.5 * (y - 0.45) - 0.36 * (y - 0.45) ** 2)
    across = np.clip(x / np.maximum(radius, 1e-3), -1, 1)
    gore = (np.arcsin(across) / np.pi + 0.5) * 9
    light = (0.72 + 0.22 * across - 0.08 * y + 0.2 * np.sqrt(1 - across**2)) * (
        0.86 + 0.14 * np.abs(np.sin(np.pi * gore)) ** 0.5
    )
    cloth = np.array(stripes)[gore.astype(int) % len(stripes)] * light[..., None]
    opacity = 255 * ((np.abs(x) < radius) & (y < 1.28))
    sprite = Image.fromarray(np.dstack([cloth, opacity]).clip(0, 255).astype(np.uint8))
    draw, middle, unit = ImageDraw.Draw(sprite), width / 2, width / 2
    for side in -1, 1:
        draw.line([middle + side * 0.22 * unit, 2.27 * unit, middle + side * 0.11 * unit, 2.52 * unit], (50, 34, 30), 4)
    draw.ellipse([middle - 7, 2.29 * unit, middle + 7, 2.47 * unit], (255, 214, 110))
    draw.rounded_rectangle([middle - 0.14 * unit, 2.5 * unit, middle + 0.14 * unit, height - 2], 6, (104, 66, 40))
    return sprite.filter(ImageFilter.SMOOTH)
