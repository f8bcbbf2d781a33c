"""One HTML page that needs no other file, with the same figures as JSON beside it."""

import base64
import io
import json
import math
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from followspot.boxes import iou
from followspot.datasets.regions import read_text
from followspot.errors import InputError
from followspot.evaluation import metrics, tables
from followspot.evaluation.plots import Axis, Series, plot
from followspot.evaluation.runs import FAILED
from followspot.evaluation.scores import FIND_WITHIN, GRACE, SENSITIVITY, Scores, Trial
from followspot.evaluation.summary import BACKWARDS, BOTH_WAYS, LONG_TERM, ONE_PASS, PROTOCOLS, RESETS, Findings
from followspot.outputs import replacing

PICTURES = 12  # for each tracker
_THUMBNAIL = (400, 400)
_SHARE = Axis.up_to("Share of frames", 1)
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
# Each curve's title, x axis, thresholds, and the figure that sums it up.
_CURVES = {
    "success": ("Success", "Overlap threshold", metrics.OVERLAP_THRESHOLDS, "auc"),
    "precision": ("Precision", "Centre error in pixels", metrics.PIXEL_THRESHOLDS, "precision"),
    "normalised_precision": (
        "Normalised precision",
        "Centre error over target size",
        metrics.RELATIVE_THRESHOLDS,
        "normalised_precision",
    ),
}
_EXPLANATIONS = {
    ONE_PASS: "From the first box to the end, with no resets. AUC is the mean of the success curve; precision is read "
    "at 20 pixels and normalised precision at 0.2.",
    BACKWARDS: "One pass from the last box to the first frame.",
    BOTH_WAYS: "The mean of each target's forward and backward scores.",
    RESETS: "A tracker starts again after each failure. Robustness is failures per sequence, weighted by length, so "
    "lower is better. EAO is the mean of its curve over the shaded lengths.",
    LONG_TERM: f"The target is taken away and brought back. Absence counts from {GRACE} frames after it goes; a return "
    f"is found if the tracker is on it, and says so, within {FIND_WITHIN} frames.",
}


def write_report(path: Path, summary: dict[str, Any], findings: Findings, *, overwrite: bool) -> None:
    with (
        replacing(path, overwrite=overwrite) as page,
        replacing(path.with_suffix(".json"), overwrite=overwrite) as data,
    ):
        sections = {title: html for title, parts in _sections(summary, findings) if (html := "\n".join(parts))}
        links = "".join(f'<a href="#part{number}">{title}</a>' for number, title in enumerate(sections))
        body = (f'<h2 id="part{number}">{title}</h2>\n{html}' for number, (title, html) in enumerate(sections.items()))
        template = Template(read_text(Path(__file__).with_name("report.html")))
        title = escape(f"Trackers on {summary['dataset']}")
        page.write_text(template.substitute(title=title, body="\n".join([f"<nav>{links}</nav>", *body])), "utf-8")
        data.write_text(json.dumps(summary), "utf-8")


def _sections(summary: dict[str, Any], findings: Findings) -> Iterator[tuple[str, Iterable[str]]]:
    styles = {tracker: number for number, tracker in enumerate(summary["trackers"])}
    if summary["failures"]:
        rows = [list(failure.values()) for failure in summary["failures"]]
        table = _table(tables.Table("", ["Protocol", "Tracker", "Sequence", "Cause"], rows))
        yield "Failed runs", [f'<p class="failed">The scores leave these out.</p><div class="failed">{table}</div>']
    for protocol, scores in summary["scores"].items():
        yield tables.TITLES[protocol], _protocol(protocol, scores, styles)
    yield "Comparison", [*map(_table, tables.comparison_tables(summary)), *_speed_plot(summary, styles)]
    yield "First losses", _losses(summary, findings)


def _protocol(protocol: str, scores: dict[str, Scores], styles: dict[str, int]) -> Iterator[str]:
    overall, *details = tables.protocol_tables(protocol, scores)
    yield f"<p>{_EXPLANATIONS[protocol]}</p>" + _table(overall._replace(title=""))
    if protocol == RESETS:
        yield _figures(_reset_plots(scores, styles))
    elif protocol in (ONE_PASS, BACKWARDS):
        yield _figures(_curve_plot(curve, _CURVES[curve][0], scores, styles) for curve in _CURVES)
    yield from map(_table, details)
    for curve in ("success", "precision"):
        if plots := list(_attribute_plots(curve, scores, styles)):
            is_open = protocol == ONE_PASS and curve == "success"
            yield _folded(f"{_CURVES[curve][0]} by attribute", _figures(plots, "small"), is_open)
    figures = PROTOCOLS.get(protocol, PROTOCOLS[ONE_PASS])
    title = f"{tables.FIGURES[figures[0]][0]} by sequence" if len(figures) == 1 else "By sequence"
    by_sequence = _table(tables.breakdown("", scores, "by_sequence", figures))
    yield _folded(f"{title} (click a heading to sort)", by_sequence, True)


def _table(table: tables.Table) -> str:
    header = "".join(f"<th><button>{escape(cell)}</button></th>" for cell in table.header)
    rows = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in table.rows)
    title = f"<h3>{escape(table.title)}</h3>" if table.title else ""
    return f'{title}<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>'


def _figures(figures: Iterable[str], size: str = "") -> str:
    return f'<div class="figures {size}">{"".join(figures)}</div>'


def _folded(title: str, html: str, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{escape(title)}</summary>{html}</details>"


def _curve_plot(curve: str, title: str, scores: dict[str, Scores], styles: dict[str, int]) -> str:
    _, axis, thresholds, figure = _CURVES[curve]
    series = [
        Series(tracker, styles[tracker], zip(thresholds, each["curves"][curve], strict=True), each[figure])
        for tracker, each in scores.items()
    ]
    return plot(title, Axis.up_to(axis, thresholds[-1]), _SHARE, series)


def _attribute_plots(curve: str, scores: dict[str, Scores], styles: dict[str, int]) -> Iterator[str]:
    for code, name in _ATTRIBUTES.items():
        having = {
            tracker: each["by_attribute"][code]
            for tracker, each in scores.items()
            if code in each.get("by_attribute", ())
        }
        if having:
            yield _curve_plot(curve, f"{name} ({max(each['sequences'] for each in having.values())})", having, styles)


def _reset_plots(scores: dict[str, Scores], styles: dict[str, int]) -> Iterator[str]:
    dots = [
        Series(tracker, styles[tracker], [(each["reliability"], each["accuracy"])], each["accuracy"])
        for tracker, each in scores.items()
    ]
    reliability = Axis.up_to(f"Chance of {SENSITIVITY} frames without failure", 1)
    yield plot("Accuracy and robustness", reliability, Axis.up_to("Accuracy", 1), dots)
    band = next(iter(scores.values()))["eao_range"]
    end = 500 * math.ceil(max(band[1], *(len(each["curves"]["eao"]) for each in scores.values())) / 500)
    curves = [
        Series(tracker, styles[tracker], list(enumerate(each["curves"]["eao"]))[1:], each["eao"])
        for tracker, each in scores.items()
    ]
    yield plot("Expected average overlap", Axis.up_to("Length in frames", end), Axis.up_to("Overlap", 1), curves, band)


def _speed_plot(summary: dict[str, Any], styles: dict[str, int]) -> Iterator[str]:
    protocol, scores = next(iter(summary["scores"].items()), (ONE_PASS, {}))
    figure = {RESETS: "accuracy", LONG_TERM: "f_score"}.get(protocol, "auc")
    rates = {tracker: speed["fps"] for tracker, speed in summary["speed"].items() if tracker in scores}
    if rates:
        dots = [
            Series(
                tracker, styles[tracker], [(rate, scores[tracker][figure])], scores[tracker][figure], f"at {rate:.0f}/s"
            )
            for tracker, rate in rates.items()
        ]
        speed = Axis.decades("Frames a second, one thread", list(rates.values()))
        yield _figures([plot("Accuracy against speed", speed, Axis.up_to(tables.FIGURES[figure][0], 1), dots)])


def _losses(summary: dict[str, Any], findings: Findings) -> Iterator[str]:
    protocol = next((name for name in (ONE_PASS, BACKWARDS, RESETS) if name in summary["scores"]), "")
    for tracker, scores in summary["scores"].get(protocol, {}).items():
        badness = {name: each.get("failures") or -each.get("auc", 0) for name, each in scores["by_sequence"].items()}
        trials = [trial for trial in findings.trials[protocol][tracker] if trial.sequence.name in badness]
        trials.sort(key=lambda trial: -badness[trial.sequence.name])
        if pictures := list(islice(filter(None, map(_first_loss, trials)), PICTURES)):
            note = (
                "<p>The first frame with no overlap, in its worst sequences. Green is the truth, pink the tracker.</p>"
            )
            yield _folded(f"{tracker} ({tables.TITLES[protocol].lower()})", note + _figures(pictures, "small"), True)


def _first_loss(trial: Trial) -> str | None:
    sequence, (run, *_) = trial
    missed = sequence.visible & (iou(run.boxes, sequence.boxes) == 0)
    if run.codes is not None:
        missed &= np.isnan(run.codes) | (run.codes == FAILED)
    missed[sequence.visible.argmax()] = False
    if not missed.any():
        return None
    index = int(missed.argmax())
    try:
        image = Image.fromarray(next(sequence.frames(index, index + 1))[:, :])
    except InputError:
        return None  # saved results can be scored without the footage
    width, height = image.size
    image.thumbnail(_THUMBNAIL)
    image.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    boxes = "".join(
        '<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>'.format(kind, *box)
        for kind, box in (("truth", sequence.boxes[index]), ("guess", run.boxes[index]))
        if (box[2:] > 0).all()
    )
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return (
        f'<figure><figcaption>{escape(sequence.name)}, frame {index}</figcaption><svg viewBox="0 0 {width} {height}">'
        f'<image href="{address}" width="{width}" height="{height}"/>{boxes}</svg></figure>'
    )
