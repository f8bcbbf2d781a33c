"""Draws docs/images/accuracy-speed.svg from the first table of docs/benchmarks.md."""

import re
from pathlib import Path

from followspot.evaluation.plots import BOTTOM, HEIGHT, LEFT, RIGHT, TOP, WIDTH, Axis, axes

DOCS = Path(__file__).parents[1] / "docs"
SPEED = Axis("Speed on one thread, CSRT = 1", [0.3, 1, 3, 10, 30], logarithmic=True)
AUC = Axis("Success AUC on OTB", [0.3, 0.4, 0.5, 0.6, 0.7, 0.8])


def draw() -> str:
    table = re.search(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.M)[0]
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    parts = ["<style>.grid { stroke: #e6e9ed }</style>", '<rect width="100%" height="100%" fill="white"/>']
    parts += axes(SPEED, AUC)
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        x, y = SPEED.place(float(row["Speed, CSRT = 1"]), LEFT, RIGHT), AUC.place(float(row["AUC on OTB"]), BOTTOM, TOP)
        parts.append(
            f'<circle cx="{x}" cy="{y}" r="4" fill="#0072b2"/><text x="{x}" y="{y - 7}">{row["Tracker"]}</text>'
        )
    style = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="10" text-anchor="middle"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {style}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "images" / "accuracy-speed.svg").write_text(draw(), encoding="utf-8")
