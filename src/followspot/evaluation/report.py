"""One HTML page that needs no other file, with the same figures as JSON beside it."""

import base64
import io
import json
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image

from followspot.boxes import iou
from followspot.errors import InputError
from followspot.evaluation import scores, tables
from followspot.evaluation.predictions import FAILED
from followspot.evaluation.scores import Trial
from followspot.evaluation.summary import BACKWARDS, ONE_PASS, RESETS, Findings
from followspot.outputs import replacing

PICTURES = 12  # for each tracker
_THUMBNAIL = (400, 400)


def write_report(path: Path, findings: Findings, *, overwrite: bool) -> None:
    """Without the `plots` extra, it has the tables and pictures alone."""
    summary, plots = findings.summary, None
    if find_spec("matplotlib"):
        from followspot.evaluation.plots import Plots

        plots = Plots(summary)
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    with (
        replacing(path, overwrite=overwrite) as page,
        replacing(path.with_suffix(".json"), overwrite=overwrite) as data,
    ):
        parts = {"summary": summary, "plots": plots, "losses": list(_losses(findings))}
        page.write_text(environment.get_template("report.html").render(parts, tables=tables, scores=scores), "utf-8")
        data.write_text(json.dumps(summary), "utf-8")


def _losses(findings: Findings) -> Iterator[tuple[str, list[dict[str, object]]]]:
    """For each tracker, in its worst sequences."""
    protocol = next((name for name in (ONE_PASS, BACKWARDS, RESETS) if name in findings.summary["scores"]), "")
    for tracker, results in findings.summary["scores"].get(protocol, {}).items():
        badness = {name: each.get("failures") or -each.get("auc", 0) for name, each in results["by_sequence"].items()}
        trials = [trial for trial in findings.trials[protocol][tracker] if trial.sequence.name in badness]
        trials.sort(key=lambda trial: -badness[trial.sequence.name])
        if pictures := list(islice(filter(None, map(_first_loss, trials)), PICTURES)):
            yield f"{tracker} ({tables.TITLES[protocol].lower()})", pictures


def _first_loss(trial: Trial) -> dict[str, object] | None:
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
    size = image.size
    image.thumbnail(_THUMBNAIL)
    image.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    boxes = {"truth": sequence.boxes[index], "guess": run.boxes[index]}
    return {"title": f"{sequence.name}, frame {index}", "jpeg": jpeg.getvalue(), "size": size, "boxes": boxes}
