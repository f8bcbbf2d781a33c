"""One HTML page that needs no other file: totals, paths, heat maps and plots."""

import base64
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from followspot.measuring import wording
from followspot.measuring.measurements import Measurements
from followspot.measuring.motion import Motion
from followspot.measuring.plots import Plot, plots_of, thinned
from followspot.measuring.points import Values
from followspot.targets.curves import gaussian

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a4fc9", "#333333"
_HEAT = np.array([(40, 20, 120, 0), (110, 30, 150, 170), (220, 70, 70, 215), (250, 160, 30, 235), (255, 250, 170, 250)])
_PLOT = 470, 170  # the area inside the axes
_SCENE = 1000  # units along the longer side of the picture
_HEAT_CELLS, _HEAT_BLUR = 160, 2.0
_MOST_POINTS = 60_000  # of all paths together
_MOST_HEAT_MAPS = 12


def report_of(measured: Measurements, title: str) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    motions, scene = measured.motions, _Scene(measured)
    each = motions if 1 < len(motions) <= _MOST_HEAT_MAPS else []
    plots = plots_of(measured)
    order = "speed", "distance", "x", "y", "vx", "vy", "ax", "ay", "heading", "nearest"
    return environment.get_template("report.html").render(
        title=title,
        summary=measured.summary,
        seconds=wording.readable(measured.summary["seconds"]),
        tables=wording.readable_tables(measured.summary),
        remarks=wording.remarks(measured.summary),
        names=[motion.track.name for motion in motions],
        colours=[_COLOURS[place % len(_COLOURS)] for place in range(len(motions))],
        scene=scene,
        paths=[scene.path(motion, _MOST_POINTS // len(motions)) for motion in motions],
        heat=scene.heat(motions),
        heat_of_each=[(motion.track.name, scene.heat([motion])) for motion in each],
        zones=[(zone.name, scene.place(zone.outline(measured.pixel_aspect))) for zone in measured.settings.zones],
        scale=scene.place(measured.settings.scale.points) if measured.settings.scale else None,
        origin=scene.place(np.array([measured.calibration.origin]))[0],
        outline=_path,
        plot_size=_PLOT,
        plots=[_plot(measured, plots[key]) for key in order if key in plots],
    )


class _Scene:
    """The first measured frame, or without the video, the area that holds the paths and the zones."""

    def __init__(self, measured: Measurements) -> None:
        video, self.picture = measured.video, None
        if video:
            self._corner, extent = np.zeros(2), np.array([video.width, video.height], float)
        else:
            zones = [zone.outline() for zone in measured.settings.zones]
            points = np.concatenate([[(0, 0), (100, 100)], *(motion.pixels for motion in measured.motions), *zones])
            self._corner, extent = points.min(0), np.ptp(points, axis=0) * 1.05
        shown = extent * (measured.pixel_aspect, 1)
        self.size = np.maximum(np.rint(shown * _SCENE / shown.max()), 1).astype(int).tolist()
        self._scale = self.size / extent
        if video:
            frame = Image.fromarray(np.asarray(video.frame(measured.range.start)))
            self.picture = _address(frame.resize(self.size), "jpeg")

    def place(self, pixels: Values) -> Values:
        return ((pixels - self._corner) * self._scale).round(1)

    def path(self, motion: Motion, most: int) -> dict[str, Any]:
        points, step = self.place(motion.pixels), len(motion.frames) // most + 1
        lines = np.split(points, np.flatnonzero(motion.is_first)[1:]) if len(points) else []
        return {
            "line": _path(np.vstack([line[::step], line[-1]]) for line in lines),
            "ends": [*points[:1], *points[-1:]],
        }

    def heat(self, motions: list[Motion]) -> str:
        """The root of the time spent, so that places passed through show beside those of long stays."""
        points = self.place(np.concatenate([motion.pixels for motion in motions]))
        cells = [max(side * _HEAT_CELLS // _SCENE, 1) for side in self.size]
        seconds = np.concatenate([motion.seconds for motion in motions])
        spent = np.histogramdd(points, cells, [(0, side) for side in self.size], weights=seconds)[0]
        margin = math.ceil(3 * _HEAT_BLUR)
        spent = gaussian(gaussian(np.pad(spent, margin), _HEAT_BLUR).T, _HEAT_BLUR)[margin:-margin, margin:-margin]
        level = np.sqrt(spent.clip(0) / (spent.max() or 1)) * (len(_HEAT) - 1)
        channels = [np.interp(level, range(len(_HEAT)), channel) for channel in _HEAT.T]
        return _address(Image.fromarray(np.dstack(channels).astype(np.uint8)), "png")


def _plot(measured: Measurements, plot: Plot) -> dict[str, Any]:
    (width, height), frames = _PLOT, measured.range
    lines = [
        thinned(motion, values, frames, width) for motion, values in zip(measured.motions, plot.lines, strict=True)
    ]
    values = np.concatenate([[0], *(part[:, 1] for line in lines for part in line)])
    start, end = measured.clock.at([frames.start, frames.start + max(len(frames) - 1, 1)]).tolist()
    levels = _ticks(values.min(), values.max(), 4)

    def across(times: Values) -> Values:
        return (times - start) / (end - start) * width

    def down(values: Values) -> Values:
        return (levels[-1] - values) / (levels[-1] - levels[0]) * height

    times = np.array([time for time in _ticks(start, end, 6) if start <= time <= end])
    return {
        "title": plot.title,
        "lines": [
            _path(np.column_stack([across(measured.clock.at(part[:, 0])), down(part[:, 1])]) for part in line)
            for line in lines
        ],
        "times": list(zip(across(times).round(1), map("{:g}".format, times), strict=True)),
        "levels": list(zip(down(levels).round(1), map("{:g}".format, levels), strict=True)),
    }


def _ticks(low: float, high: float, about: int) -> Values:
    """Round numbers from at most `low` to at least `high`."""
    rough = (high - low if high - low > 1e-9 else 1) / about
    step = next(step for factor in (1, 2, 5, 10, 20) if (step := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    first = math.floor(low / step + 1e-6)
    return np.arange(first, max(math.ceil(high / step - 1e-6), first + 1) + 1) * float(step)


def _path(lines: Iterable[Values]) -> str:
    """As SVG spells it. A line of one point still shows, as a dot."""
    return "".join("M" + " ".join(map(str, line.round(1).ravel().tolist())) + "h0" for line in lines)


def _address(image: Image.Image, kind: str) -> str:
    image.save(data := io.BytesIO(), kind)
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
