"""Draws docs/images/accuracy-speed.svg from the first table of docs/benchmarks.md."""

import re
from pathlib import Path

from followspot.evaluation.plots import Axis

DOCS = Path(__file__).parents[1] / "docs"
LEFT, RIGHT, TOP, BOTTOM = 60, 580, 20, 300
SPEED = Axis("Speed on one thread, CSRT = 1", [0.3, 1, 3, 10, 30], logarithmic=True)
AUC = Axis("Success AUC on OTB", [0.3, 0.4, 0.5, 0.6, 0.7, 0.8])


def draw() -> str:
    table = re.search(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.M)[0]
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    parts = ['<rect width="600" height="350" fill="white"/>']
    for tick in SPEED.ticks:
        x = SPEED.place(tick, LEFT, RIGHT)
        parts.append(f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#e6e9ed"/><text x="{x}" y="{BOTTOM + 18}">{tick:g}</text>')
    for tick in AUC.ticks:
        y = AUC.place(tick, BOTTOM, TOP)
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#e6e9ed"/><text x="{LEFT - 18}" y="{y + 4}">{tick}</text>')
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 40}">{SPEED.title}</text>')
    parts.append(f'<text transform="translate(16 {(TOP + BOTTOM) / 2}) rotate(-90)">{AUC.title}</text>')
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        x, y = SPEED.place(float(row["Speed, CSRT = 1"]), LEFT, RIGHT), AUC.place(float(row["AUC on OTB"]), BOTTOM, TOP)
        parts.append(
            f'<circle cx="{x}" cy="{y}" r="5" fill="#0072b2"/><text x="{x}" y="{y - 10}">{row["Tracker"]}</text>'
        )
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 350" {style}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "images" / "accuracy-speed.svg").write_text(draw(), encoding="utf-8")
