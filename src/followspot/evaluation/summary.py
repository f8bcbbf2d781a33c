"""Everything that a benchmark found, as the dictionary that becomes report.json."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from followspot.evaluation import scores
from followspot.evaluation.metrics import paired_interval
from followspot.evaluation.scores import Scores, Trial

FORMAT = 1
ONE_PASS, BACKWARDS, RESETS, LONG_TERM = "one-pass", "backwards", "resets", "long-term"
BOTH_WAYS = "both-ways"  # each sequence's forward and backward scores, averaged

# Each protocol, and the figures on which its trackers are compared.
PROTOCOLS = {
    ONE_PASS: ("auc",),
    BACKWARDS: ("auc",),
    RESETS: ("accuracy", "failures"),
    LONG_TERM: ("flagged", "found"),
}


class Failure(NamedTuple):
    protocol: str
    tracker: str
    sequence: str
    cause: str


@dataclass
class Findings:
    dataset: str
    trackers: list[str]
    eao_range: tuple[int, int]
    trials: dict[str, dict[str, list[Trial]]] = field(default_factory=dict)  # by protocol, then by tracker
    speed: dict[str, dict[str, Any]] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)


def score(protocol: str, trials: list[Trial], eao_range: tuple[int, int]) -> Scores:
    if protocol == RESETS:
        return scores.resets(trials, eao_range)
    return scores.long_term(trials) if protocol == LONG_TERM else scores.one_pass(trials)


def summarise(findings: Findings) -> dict[str, Any]:
    scored = {
        protocol: {
            tracker: score(protocol, scorable, findings.eao_range)
            for tracker, trials in by_tracker.items()
            if (scorable := [trial for trial in trials if trial.sequence.visible.sum() > 1])
        }
        for protocol, by_tracker in findings.trials.items()
    }
    if ONE_PASS in scored and BACKWARDS in scored:
        both = {tracker: _both_ways(each, scored[BACKWARDS].get(tracker)) for tracker, each in scored[ONE_PASS].items()}
        scored[BOTH_WAYS] = {tracker: each for tracker, each in both.items() if each}
    scored = {protocol: by_tracker for protocol, by_tracker in scored.items() if by_tracker}
    return {
        "format": FORMAT,
        "dataset": findings.dataset,
        "trackers": findings.trackers,
        "scores": scored,
        "differences": [row for protocol, each in scored.items() for row in _differences(protocol, each)],
        "speed": findings.speed,
        "failures": [failure._asdict() for failure in findings.failures],
    }


def _both_ways(forwards: Scores, backwards: Scores | None) -> Scores | None:
    ahead, back = forwards["by_sequence"], backwards["by_sequence"] if backwards else {}
    means = {
        name: {key: (ahead[name][key] + back[name][key]) / 2 for key in back[name]} for name in ahead if name in back
    }
    if not means:
        return None
    overall = {key: float(np.mean([each[key] for each in means.values()])) for key in next(iter(means.values()))}
    return overall | {"sequences": len(means), "by_sequence": means}


def _differences(protocol: str, by_tracker: dict[str, Scores]) -> list[dict[str, Any]]:
    """Each tracker less the first, on the sequences that both finished."""
    baseline, *others = by_tracker
    rows = []
    for tracker in others:
        ours, theirs = by_tracker[tracker]["by_sequence"], by_tracker[baseline]["by_sequence"]
        for figure in PROTOCOLS.get(protocol, PROTOCOLS[ONE_PASS]):
            gaps = np.array([ours[name][figure] - theirs[name][figure] for name in ours if name in theirs])
            if len(gaps) > 1:
                low, high = paired_interval(gaps)
                rows.append(
                    {"protocol": protocol, "figure": figure, "tracker": tracker, "baseline": baseline}
                    | {"difference": float(gaps.mean()), "low": low, "high": high, "sequences": len(gaps)}
                )
    return rows
