"""From runs to figures, one function for each protocol. Each gives plain dictionaries, ready for JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from followspot.boxes import iou
from followspot.datasets import Sequence
from followspot.datasets.regions import Flags, Floats, Regions
from followspot.doubt import SURE
from followspot.evaluation import metrics
from followspot.evaluation.polygons import pixel_iou
from followspot.evaluation.predictions import FAILED, STARTED, Prediction
from followspot.evaluation.splicing import EVENTS, PARTLY_HIDDEN
from followspot.runs import runs_of

Scores = dict[str, Any]

ON_TARGET = 0.5  # the IoU above which a box is right
OFF_TARGET = 0.2  # and under which it is wrong
BURN_IN = 10  # VOT leaves out this many frames from each start
SENSITIVITY = 30  # the length in frames for which VOT's plot shows the chance of no failure
GRACE, FIND_WITHIN = 3, 30  # the frames that a tracker gets to notice a disappearance, and a return
_OTB_SIZES = {"otb2013": 51, "otb50": 50, "otb100": 100}  # a part must not be reported under the name of the whole


class Trial(NamedTuple):
    sequence: Sequence
    runs: list[Prediction]  # a random tracker's saved results may have several


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _grouped(trials: list[Trial], keys: Callable[[Sequence], Iterable[str]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index, trial in enumerate(trials):
        for key in keys(trial.sequence):
            groups[key].append(index)
    return dict(sorted(groups.items()))


def _one_pass_boxes(sequence: Sequence, run: Prediction) -> Floats:
    boxes, first = run.boxes.copy(), sequence.visible.argmax()
    boxes[first] = sequence.boxes[first]
    if sequence.benchmark == "lasot":  # its toolkit repeats the last real box
        is_real = (boxes[:, 2:] > 0).all(1)
        boxes = boxes[np.maximum.accumulate(np.where(is_real, np.arange(len(boxes)), 0))]
    return boxes


def _one_pass_curves(sequence: Sequence, runs: list[Prediction]) -> Floats:
    """Success, precision and normalised precision, end to end."""
    counted = np.ones(len(sequence), bool) if sequence.benchmark == "lasot" else sequence.visible
    boxes = np.concatenate([_one_pass_boxes(sequence, run)[counted] for run in runs])
    truth = np.tile(sequence.boxes[counted], (len(runs), 1))
    return np.concatenate([metrics.success_curve(iou(boxes, truth)), *metrics.precision_curves(boxes, truth)])


def _read_curves(rows: Floats, *, keep: bool) -> Scores:
    mean, first = rows.mean(0), len(metrics.OVERLAP_THRESHOLDS)
    success, (precision, normalised) = mean[:first], mean[first:].reshape(2, -1)
    figures: Scores = {
        "auc": float(success.mean()),
        "precision": float(precision[metrics.REPORTED_THRESHOLD]),
        "normalised_precision": float(normalised[metrics.REPORTED_THRESHOLD]),
    }
    curves = {"success": success, "precision": precision, "normalised_precision": normalised}
    if keep:
        figures |= {"sequences": len(rows), "curves": {name: curve.tolist() for name, curve in curves.items()}}
    return figures


def one_pass(trials: list[Trial]) -> Scores:
    curves = np.array([_one_pass_curves(*trial) for trial in trials])
    scores = _read_curves(curves, keep=True) | _average_overlap(trials) | _trust(trials)
    for name, keys in (("by_set", lambda each: each.sets), ("by_attribute", lambda each: each.attributes)):
        whole = {key: rows for key, rows in _grouped(trials, keys).items() if len(rows) >= _OTB_SIZES.get(key, 0)}
        scores[name] = {key: _read_curves(curves[rows], keep=True) for key, rows in whole.items()}
    scores["by_sequence"] = {
        trial.sequence.name: _read_curves(row[None], keep=False) for trial, row in zip(trials, curves, strict=True)
    }
    return scores


def _average_overlap(trials: list[Trial]) -> Scores:
    """GOT-10k and VOT each have their own."""
    benchmarks = {trial.sequence.benchmark for trial in trials}
    if benchmarks == {"vot"}:
        means = [np.mean([_mean(*_vot_overlaps(sequence, run)) for run in runs]) for sequence, runs in trials]
        return {"ao": float(np.average(means, weights=[len(trial.sequence) for trial in trials]))}
    if benchmarks != {"got10k"}:
        return {}
    overlaps = np.concatenate(
        [
            metrics.clipped_iou(run.boxes, sequence.boxes, sequence.size())[1:][sequence.visible[1:]]
            for sequence, runs in trials
            for run in runs
        ]
    )
    return {
        "ao": float(overlaps.mean()),
        "sr50": float(np.mean(overlaps > 0.5)),
        "sr75": float(np.mean(overlaps > 0.75)),
    }


def _trust(trials: list[Trial]) -> Scores:
    """How well confidence and the lost state tell the truth, where the runs have them."""
    overlaps, confidences, visible_counts, alarms = [], [], [], []
    tally = np.zeros(4)  # frames that are sure and wrong, of all; and right but doubtful, of the right ones
    for sequence, runs in trials:
        counted = ~sequence.tags.get(PARTLY_HIDDEN, np.zeros(len(sequence), bool))
        counted[: sequence.visible.argmax() + 1] = False
        for run in runs:
            if run.confidence is None:
                return {}
            overlaps.append(iou(run.boxes, sequence.boxes)[counted])
            confidences.append(run.confidence[counted])
            visible_counts.append(max(int(sequence.visible[counted].sum()), 1))
            is_doubtful = (confidences[-1] < SURE) | (run.lost is not None and run.lost[counted])
            is_visible, is_right = sequence.visible[counted], overlaps[-1] > ON_TARGET
            is_misled = is_visible & (overlaps[-1] < OFF_TARGET) & ~is_doubtful
            tally += is_misled.sum(), is_visible.sum(), (is_right & is_doubtful).sum(), is_right.sum()
            if run.lost is not None:
                alarms.append(run.lost[counted][overlaps[-1] > ON_TARGET])
    best = metrics.long_term_f_score(overlaps, confidences, visible_counts)
    return {
        "f_score": best.f,
        "f_precision": best.precision,
        "f_recall": best.recall,
        "f_threshold": best.threshold,
        "false_lost": _share(sum(map(np.sum, alarms)), sum(map(len, alarms))),
        "sure_and_wrong": _share(*tally[:2]),
        "needless_doubt": _share(*tally[2:]),
    }


def long_term(trials: list[Trial]) -> Scores:
    tallies = np.zeros((len(trials), len(EVENTS), 4))  # flagged frames, absent frames, returns found, returns
    for tally, (sequence, (run,)) in zip(tallies, trials, strict=True):
        assert run.lost is not None
        found = ~run.lost & (iou(run.boxes, sequence.boxes) > ON_TARGET)
        for row, kind in zip(tally, EVENTS, strict=True):
            for event in runs_of(sequence.tags[kind]):
                back = event.stop + sequence.visible[event.stop :].argmax()
                flags = run.lost[event.start + GRACE : event.stop]
                row += flags.sum(), len(flags), found[back : back + FIND_WITHIN].any(), 1

    def shares(part: Floats) -> Scores:
        flagged, absent, found, returns = part.reshape(-1, 4).sum(0)
        return {"flagged": _share(flagged, absent), "found": _share(found, returns), "returns": int(returns)}

    return {
        **shares(tallies),
        **_trust(trials),
        "sequences": len(trials),
        "by_event": {kind: shares(tallies[:, index]) for index, kind in enumerate(EVENTS)},
        "by_sequence": {
            trial.sequence.name: shares(tally)
            | {"missed": [kind for kind, row in zip(EVENTS, tally, strict=True) if row[2] < row[3]]}
            for trial, tally in zip(trials, tallies, strict=True)
        },
    }


def _mean(overlaps: Floats, counted: Flags) -> float:
    return _share(overlaps[counted].sum(), counted.sum()) or 0.0


def _vot_overlaps(sequence: Sequence, run: Prediction) -> tuple[Floats, Flags]:
    """Every frame's overlap, and the frames that count towards accuracy."""
    counted = sequence.visible if run.codes is None else sequence.visible & np.isnan(run.codes)
    for start in [sequence.visible.argmax()] if run.codes is None else np.flatnonzero(run.codes == STARTED):
        counted[start : start + BURN_IN] = False
    return pixel_iou(run, Regions(sequence.boxes, sequence.polygons), sequence.size()), counted


def usual_eao_range(dataset: list[Sequence]) -> tuple[int, int]:
    """The typical lengths that each challenge chose, told apart by a sequence that only it has."""
    names = {sequence.name for sequence in dataset}
    if "agility" in names:
        return 46, 291  # VOT2019
    return (108, 371) if {"tunnel", "blanket"} <= names else (100, 356)  # VOT2015 and 2016, or 2017 and 2018


def resets(trials: list[Trial], eao_range: tuple[int, int]) -> Scores:
    tags = sorted({tag for trial in trials for tag in trial.sequence.tags})
    names = ["all", *tags, *(["untagged"] if tags else [])]
    totals = np.zeros((4, len(names)))  # summed overlap, frames that count, failures, frames
    fragments, failed, weights, by_sequence = [], [], [], {}
    for sequence, runs in trials:
        count = len(sequence)
        tagged = np.array([sequence.tags.get(tag, np.zeros(count)) for tag in tags]).reshape(-1, count)
        members = np.vstack([np.ones(count), tagged, ~tagged.any(0)])[: len(names)]
        figures = []
        for run in runs:
            overlaps, counted = _vot_overlaps(sequence, run)
            starts, failures = np.flatnonzero(run.codes == STARTED), np.flatnonzero(run.codes == FAILED)
            totals += (
                np.array([overlaps * counted, counted, run.codes == FAILED, np.ones(count)]) @ members.T / len(runs)
            )
            figures.append((_mean(overlaps, counted), len(failures)))
            for start, stop in zip(starts, [*failures, count], strict=False):
                fragments.append(overlaps[start:stop])
                failed.append(stop < count)
                weights.append(members[:, start : stop + 1].mean(1))
        by_sequence[sequence.name] = dict(zip(("accuracy", "failures"), np.mean(figures, 0).tolist(), strict=True))

    curves = metrics.expected_overlap_curves(fragments, np.array(failed), np.array(weights).T)
    by_tag = {}
    for name, curve, (overlap, counted_frames, failure_count, frames) in zip(names, curves, totals.T, strict=True):
        typical = curve[eao_range[0] : eao_range[1] + 1]
        by_tag[name] = {
            "accuracy": _share(overlap, counted_frames),
            "failures": float(failure_count),
            "failures_per_100": _share(100 * failure_count, frames),
            "eao": _share(np.nansum(typical), np.isfinite(typical).sum()),
        }
    lengths = [len(trial.sequence) for trial in trials]
    accuracy, robustness = np.average([list(each.values()) for each in by_sequence.values()], 0, lengths).tolist()
    return by_tag.pop("all") | {
        "accuracy": accuracy,  # the toolkit weights sequences by their length, and does not pool frames
        "robustness": robustness,
        "reliability": float(np.exp(-SENSITIVITY * robustness / np.mean(lengths))),
        "eao_range": list(eao_range),
        "sequences": len(trials),
        "curves": {"eao": curves[0].tolist()},
        "by_tag": by_tag,
        "by_sequence": by_sequence,
    }
