"""Draws docs/images/accuracy-speed.svg from the first table of docs/benchmarks.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
IMAGE = DOCS / "images" / "accuracy-speed.svg"


def points() -> dict[str, tuple[float, float]]:
    table = re.search(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.M)[0]
    header, _, *lines = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    rows = (dict(zip(header, cells, strict=True)) for cells in lines)
    return {row["Tracker"]: (float(row["Speed, CSRT = 1"]), float(row["AUC on OTB"])) for row in rows}


def description() -> str:
    """Kept in the image, where it shows which table it was drawn from."""
    return "; ".join(f"{name}: speed {speed:g}, AUC {auc:g}" for name, (speed, auc) in points().items())


def draw() -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "axes.grid": True, "grid.color": "#e6e9ed"}):
        figure = Figure((5.5, 3.8), layout="tight")
        axes = figure.subplots()
        for name, point in points().items():
            axes.plot(*point, "o", color="#0072b2")
            axes.annotate(name, point, (6, -3), textcoords="offset points", fontsize=9)
        axes.set(xscale="log", xlabel="Speed on one thread, CSRT = 1", ylabel="Success AUC on OTB")
        axes.margins(0.15)
        axes.xaxis.set_major_formatter("{x:g}")
        figure.savefig(IMAGE, metadata={"Description": description(), "Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
