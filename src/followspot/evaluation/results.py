"""Saved results: our folders, and those of the official toolkits."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from followspot.datasets import Sequence
from followspot.datasets.regions import Floats, read_regions, read_text
from followspot.errors import InputError, choose
from followspot.evaluation.predictions import FAILED, SKIPPED, STARTED, Prediction
from followspot.evaluation.scores import Trial
from followspot.evaluation.summary import BACKWARDS, ONE_PASS, RESETS, Findings, Selection

_OUR_VALUES = {"confidence": "{0}_confidence.value", "lost": "{0}_lost.value"}


class Layout(NamedTuple):
    folders: dict[str, str]  # under the tracker's folder, for each protocol that the toolkit knows
    stem: str
    values: dict[str, str]  # the file for each of a run's other arrays


LAYOUTS = {
    "otb": Layout({ONE_PASS: ""}, "{0}", {"seconds": "times/{0}_time.txt"}),
    "got10k": Layout({ONE_PASS: ""}, "{0}/{0}_001", {"seconds": "{0}/{0}_time.txt"}),
    "vot": Layout(
        {RESETS: "baseline", ONE_PASS: "unsupervised"}, "{0}/{0}_001", {"confidence": "{0}/{0}_001_confidence.value"}
    ),
}


def clear_if_stale(folder: Path, key: str) -> None:
    """Keeps a tracker's folder from mixing the results of two versions."""
    marker = folder / ".made-by"
    if marker.is_file() and read_text(marker) != key:
        shutil.rmtree(folder)
    _write(marker, [key], end="")


def save(folder: Path, protocol: str, wanted: list[Sequence], trials: list[Trial], layout: str | None) -> None:
    """Ours count from 0; a toolkit's count as its dataset does. A sequence that failed keeps no older file."""
    form = LAYOUTS[layout] if layout else Layout({protocol: protocol}, "{0}", _OUR_VALUES)
    if protocol not in form.folders:
        return
    folder /= form.folders[protocol]
    for sequence in wanted:
        (folder / f"{form.stem.format(sequence.name)}.txt").unlink(missing_ok=True)
    for sequence, (run,) in trials:
        boxes = run.boxes + np.array([1, 1, 0, 0]) * (sequence.origin if layout else 0)
        lines = ["{:.4f},{:.4f},{:.4f},{:.4f}".format(*box) for box in boxes.tolist()]
        if run.codes is not None:
            lines = [line if np.isnan(code) else f"{code:.0f}" for line, code in zip(lines, run.codes, strict=True)]
        elif layout == "vot":
            lines[sequence.visible.argmax()] = str(STARTED)
        _write(folder / f"{form.stem.format(sequence.name)}.txt", lines)
        for field, file in form.values.items():
            _write(folder / file.format(sequence.name), [f"{value:.8g}" for value in getattr(run, field).tolist()])


def _write(path: Path, lines: list[str], end: str = "\n") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + end, encoding="utf-8")


class Loaded(NamedTuple):
    protocol: str
    origin: int
    trials: list[Trial]


def score_saved(
    selection: Selection, folders: list[Path], protocol: str | None = None, origin: int | None = None
) -> tuple[Findings, list[Loaded]]:
    """Each folder holds one tracker's results. The files tell the protocol and the origin unless those are given."""
    if protocol is not None:
        choose("protocol", protocol, dict.fromkeys([ONE_PASS, BACKWARDS, RESETS]))
    for sequence in (sequence for sequence in selection.chosen if sequence.visible.sum() < 2):
        raise InputError(f"{sequence.name} in {selection.name} has only one labelled frame, so it can't be scored")
    names = [folder.absolute().name for folder in folders]
    findings = Findings(selection, names if len(set(names)) == len(names) else list(map(str, folders)))
    loaded = [_load(folder, selection.chosen, protocol, origin) for folder in folders]
    for label, each in zip(findings.trackers, loaded, strict=True):
        findings.trials.setdefault(each.protocol, {})[label] = each.trials
    return findings, loaded


def _load(folder: Path, sequences: list[Sequence], protocol: str | None, origin: int | None) -> Loaded:
    """Every sequence's results, or an error."""
    if not folder.is_dir():
        raise InputError(f"cannot read results from {folder}: it is not a folder")
    inner = {ONE_PASS: ONE_PASS, RESETS: RESETS, BACKWARDS: BACKWARDS, "baseline": RESETS, "unsupervised": ONE_PASS}
    for name, meaning in inner.items():
        if protocol in (None, meaning) and (folder / name).is_dir():
            folder /= name
            break
    protocol = protocol or inner.get(folder.name)
    if protocol == BACKWARDS:
        sequences = [sequence.backwards() for sequence in sequences]
    trials, faults = [], {}
    runs: dict[Path, Prediction] = {}
    for sequence in sequences:
        try:
            found = {file: _read(file, sequence) for file in _find(folder, sequence.name)}
            trials.append(Trial(sequence, list(found.values())))
            runs |= found
        except InputError as error:
            faults[sequence.name] = error
    if faults:
        first, *others = faults
        more = f" (also wrong: {', '.join(others[:5])}{' and more' * (len(others) > 5)})" if others else ""
        raise InputError(f"{faults[first]}{more}; `skip` leaves sequences out")
    protocol = protocol or (RESETS if any(map(_has_failures, runs.values())) else ONE_PASS)
    for file, run in runs.items():
        if protocol == RESETS:
            _check_resets(file, run)
        elif _has_failures(run):
            raise InputError(f"{file} comes from a run with resets, so it cannot be scored as {protocol}")
    if origin is None:
        origin = _origin(trials)
        shifts = [min(origin, sequence.origin) for sequence in sequences]
    else:
        shifts = [origin] * len(sequences)
    return Loaded(protocol, origin, [_shifted(trial, shift) for trial, shift in zip(trials, shifts, strict=True)])


def _find(folder: Path, name: str) -> list[Path]:
    """Toolkits spell OTB's second targets in three ways, and keep repetitions in a folder."""
    numbered = "Human4.2" if name == "Human4" else name
    for spelling in (name, numbered, numbered.replace(".", "-"), numbered.replace(".", "_")):
        if (file := folder / f"{spelling}.txt").is_file():
            return [file]
    pattern = re.compile(re.escape(name.rpartition("/")[2]) + r"_\d+\.(txt|bin)")
    found = sorted(file for file in (folder / name).glob("*") if pattern.fullmatch(file.name))
    if not found:
        raise InputError(f"the result for {name} is missing: there is no {folder / name}.txt or {name}/{name}_001.txt")
    return [file for file in found if file.suffix == ".txt"] or found


def _read(file: Path, sequence: Sequence) -> Prediction:
    regions = read_regions(file)
    if len(regions.boxes) != len(sequence):
        raise InputError(f"{file} has {len(regions.boxes)} lines, but {sequence.name} has {len(sequence)} frames")
    if regions.codes is not None:
        wrong = ~np.isnan(regions.codes) & ~np.isin(regions.codes, (SKIPPED, STARTED, FAILED))
        if wrong.any():
            raise InputError(f"{file}, frame {wrong.argmax()}: expected x,y,w,h or one of VOT's codes 0, 1 and 2")
    confidence, lost = (_read_values(file, name, len(sequence)) for name in ("confidence", "lost"))
    return Prediction(regions.boxes, regions.polygons, regions.codes, confidence, None if lost is None else lost > 0)


def _read_values(beside: Path, name: str, count: int) -> Floats | None:
    file = beside.with_name(f"{beside.stem}_{name}.value")
    if not file.is_file():
        return None
    lines = read_text(file).splitlines()
    if len(lines) < count or "".join(lines[count:]).strip():
        raise InputError(f"{file} has {len(lines)} lines, but {beside.name} has {count}")
    try:  # VOT leaves a line empty where the tracker said nothing
        return np.nan_to_num(np.array([line.strip() or "0" for line in lines[:count]], np.float64))
    except ValueError as error:
        raise InputError(f"{file} should hold one number on each line: {error}") from None


def _has_failures(run: Prediction) -> bool:
    return run.codes is not None and bool((run.codes == FAILED).any())


def _check_resets(file: Path, run: Prediction) -> None:
    codes = np.empty(0) if run.codes is None else run.codes[run.codes > SKIPPED]
    if not len(codes) or (codes[0::2] != STARTED).any() or (codes[1::2] != FAILED).any():
        raise InputError(f"{file} is not a run with resets: lines of 1 (start) and 2 (failure) must alternate")


def _origin(trials: list[Trial]) -> int:
    """On a dataset that counts from 1, results do too, unless they start with the true box counted from 0."""
    gaps = [runs[0].boxes[0] - sequence.boxes[0] for sequence, runs in trials if sequence.origin == 1]
    from_0, from_1 = (sum(np.abs(gap[:2] - origin).max() < 0.25 for gap in gaps) for origin in (0, 1))
    return int(bool(gaps) and from_0 <= from_1)


def _shifted(trial: Trial, origin: int) -> Trial:
    if not origin:
        return trial
    runs = [
        replace(
            run,
            boxes=run.boxes - (origin, origin, 0, 0),
            polygons=None if run.polygons is None else run.polygons - origin,
        )
        for run in trial.runs
    ]
    return Trial(trial.sequence, runs)
