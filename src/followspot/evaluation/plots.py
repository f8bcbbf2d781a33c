"""A report's plots, as SVG. This module needs the `plots` extra."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from followspot.evaluation import metrics
from followspot.evaluation.scores import SENSITIVITY, Scores
from followspot.evaluation.summary import BACKWARDS, LONG_TERM, ONE_PASS, RESETS, Summary
from followspot.evaluation.tables import FIGURES

_Series = Mapping[str, tuple[ArrayLike, ArrayLike, float | None]]  # each tracker's x, y and score

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes take over when they run out.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
_STYLES = [(colour, dashes) for dashes in ("solid", "dashed", "dotted") for colour in _COLOURS]
_ATTRIBUTES = {
    "BC": "Background clutter",
    "DEF": "Deformation",
    "FM": "Fast motion",
    "IPR": "In-plane rotation",
    "IV": "Illumination variation",
    "LR": "Low resolution",
    "MB": "Motion blur",
    "OCC": "Occlusion",
    "OPR": "Out-of-plane rotation",
    "OV": "Out of view",
    "SV": "Scale variation",
}
# Each curve's x axis, its thresholds, and the figure that sums it up.
_CURVES = {
    "success": ("Overlap threshold", metrics.OVERLAP_THRESHOLDS, "auc"),
    "precision": ("Centre error in pixels", metrics.PIXEL_THRESHOLDS, "precision"),
    "normalised_precision": ("Centre error over target size", metrics.RELATIVE_THRESHOLDS, "normalised_precision"),
}


class Plot(NamedTuple):
    title: str
    svg: bytes  # without the title and the legend, which a page sets better as text
    legend: list[tuple[str, str, str, float | None]]  # name, colour, dashes and score, best first


class Plots:
    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def overall(self, protocol: str) -> list[Plot]:
        results = self._summary["scores"][protocol]
        if protocol == RESETS:
            return self._resets(results)
        titles = {curve: curve.replace("_", " ").capitalize() for curve in _CURVES if protocol in (ONE_PASS, BACKWARDS)}
        return [self._curve(title, curve, results) for curve, title in titles.items()]

    def by_attribute(self, protocol: str, curve: str) -> list[Plot]:
        groups = {tracker: each.get("by_attribute", {}) for tracker, each in self._summary["scores"][protocol].items()}
        return [
            self._curve(f"{name} ({max(each['sequences'] for each in having.values())})", curve, having)
            for code, name in _ATTRIBUTES.items()
            if (having := {tracker: each[code] for tracker, each in groups.items() if code in each})
        ]

    def speed(self) -> list[Plot]:
        protocol, results = next(iter(self._summary["scores"].items()), (ONE_PASS, {}))
        figure, speeds = {RESETS: "accuracy", LONG_TERM: "f_score"}.get(protocol, "auc"), self._summary["speed"]
        if not (rates := {name: speeds[name]["fps"] for name in results if name in speeds}):
            return []
        dots = {name: (rate, results[name][figure], results[name][figure]) for name, rate in rates.items()}
        axes = {"xlabel": "Frames a second, one thread", "xscale": "log", "ylabel": FIGURES[figure][0]}
        limits = min(rates.values()) / 10, max(rates.values()) * 10
        return [self._draw("Accuracy against speed", dots, {**axes, "xlim": limits})]

    def _curve(self, title: str, curve: str, results: dict[str, Scores]) -> Plot:
        axis, thresholds, figure = _CURVES[curve]
        lines = {name: (thresholds, each["curves"][curve], each[figure]) for name, each in results.items()}
        return self._draw(title, lines, {"xlabel": axis, "xlim": (0, thresholds[-1]), "ylabel": "Share of frames"})

    def _resets(self, results: dict[str, Scores]) -> list[Plot]:
        dots = {name: (each["reliability"], each["accuracy"], each["accuracy"]) for name, each in results.items()}
        curves = {name: each["curves"]["eao"] for name, each in results.items()}
        lines = {name: (range(1, len(curve)), curve[1:], results[name]["eao"]) for name, curve in curves.items()}
        chance, band = f"Chance of {SENSITIVITY} frames without failure", next(iter(results.values()))["eao_range"]
        return [
            self._draw("Accuracy and robustness", dots, {"xlabel": chance, "xlim": (0, 1), "ylabel": "Accuracy"}),
            self._draw("Expected average overlap", lines, {"xlabel": "Length in frames", "ylabel": "Overlap"}, band),
        ]

    @rc_context({"svg.fonttype": "none", "axes.grid": True, "grid.alpha": 0.3, "axes.formatter.min_exponent": 9})
    def _draw(self, title: str, series: _Series, settings: Mapping[str, object], band: Sequence[int] = ()) -> Plot:
        """A lone point is a dot, and `band` shades a part of the x axis. A tracker has one style in every plot."""
        axes, legend = (figure := Figure((4, 2.8))).add_axes((0.14, 0.17, 0.82, 0.8)), []
        for name, (x, y, score) in series.items():
            colour, dashes = _STYLES[self._summary["trackers"].index(name) % len(_STYLES)]
            axes.plot(x, y, color=colour, linestyle=dashes, marker="o" if np.size(x) == 1 else "", clip_on=False)
            legend.append((name, colour, dashes, score))
        if band:
            axes.axvspan(band[0], band[1], color="#f0f3f6", zorder=0)
        axes.set(ylim=(0, 1), **settings)
        figure.savefig(file := io.BytesIO(), format="svg")
        return Plot(title, file.getvalue(), sorted(legend, key=lambda entry: -(entry[3] or 0)))
