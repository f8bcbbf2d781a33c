"""Line and scatter plots as SVG, so that a report needs no plotting library and stays sharp in print."""

import math
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 400, 280
LEFT, RIGHT, TOP, BOTTOM = 46, 380, 8, 240

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes take over when they run out.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
_DASHES = ("none", "7 3", "2 3")


class Axis(NamedTuple):
    title: str
    ticks: list[float]  # the first and last are its ends
    logarithmic: bool = False

    @classmethod
    def up_to(cls, title: str, end: float) -> "Axis":
        return cls(title, [end * step / 5 for step in range(6)])

    @classmethod
    def decades(cls, title: str, values: list[float]) -> "Axis":
        low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
        return cls(title, [10.0**power for power in range(low, high + 1)], logarithmic=True)

    def place(self, value: float, start: float, end: float) -> float:
        here, low, high = (math.log(x) if self.logarithmic else x for x in (value, self.ticks[0], self.ticks[-1]))
        return round(start + (end - start) * (here - low) / (high - low), 1)


class Series(NamedTuple):
    name: str
    style: int  # the same for one tracker in every plot
    points: Iterable[tuple[float, float]]  # one point is drawn as a dot
    score: float | None  # ranks the legend
    note: str = ""


def axes(x: Axis, y: Axis) -> list[str]:
    """The grid, with its numbers and titles."""
    parts = []
    for tick in x.ticks:
        at = x.place(tick, LEFT, RIGHT)
        parts.append(f'<path class="grid" d="M{at} {TOP}V{BOTTOM}"/><text x="{at}" y="{BOTTOM + 15}">{tick:g}</text>')
    for tick in y.ticks:
        at = y.place(tick, BOTTOM, TOP)
        parts.append(f'<path class="grid" d="M{LEFT} {at}H{RIGHT}"/><text x="{LEFT - 15}" y="{at + 4}">{tick:g}</text>')
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 6}">{escape(x.title)}</text>')
    parts.append(f'<text transform="translate(11 {(TOP + BOTTOM) / 2}) rotate(-90)">{escape(y.title)}</text>')
    return parts


def plot(title: str, x: Axis, y: Axis, series: list[Series], band: tuple[float, float] | None = None) -> str:
    parts = []
    if band:
        start, end = (x.place(value, LEFT, RIGHT) for value in band)
        parts.append(f'<rect class="band" x="{start}" y="{TOP}" width="{end - start:.1f}" height="{BOTTOM - TOP}"/>')
    parts += axes(x, y)
    legend = []
    for each in sorted(series, key=lambda each: -(each.score or 0)):
        colour, dashes = _COLOURS[each.style % len(_COLOURS)], _DASHES[each.style // len(_COLOURS) % len(_DASHES)]
        stroke = f'stroke="{colour}" stroke-dasharray="{dashes}"'
        points = [(x.place(a, LEFT, RIGHT), y.place(b, BOTTOM, TOP)) for a, b in each.points]
        hint = f"<title>{escape(each.name)}</title>"
        if len(points) == 1:
            parts.append(f'<circle cx="{points[0][0]}" cy="{points[0][1]}" r="5" fill="{colour}">{hint}</circle>')
        else:
            parts.append(f'<polyline {stroke} points="{" ".join(f"{a},{b}" for a, b in points)}">{hint}</polyline>')
        figure = "" if each.score is None else f"<b>{each.score:.3f}</b>"
        key = f'<svg viewBox="0 0 20 8"><polyline {stroke} points="0,4 20,4"/></svg>'
        legend.append(f"<li>{key} {escape(each.name)} {figure} {escape(each.note)}</li>")
    return (
        f'<figure><figcaption>{escape(title)}</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="{escape(title)}">{"".join(parts)}</svg><ul>{"".join(legend)}</ul></figure>'
    )
