"""Everything that a benchmark found, as the dictionary that becomes report.json."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from followspot.datasets import Sequence, load_sequences, select
from followspot.errors import InputError
from followspot.evaluation import scores
from followspot.evaluation.metrics import paired_interval
from followspot.evaluation.scores import Scores, Trial

Summary = dict[str, Any]  # report.json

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


class Selection(NamedTuple):
    """A dataset, and the part of it that is measured."""

    name: str
    everything: list[Sequence]
    chosen: list[Sequence]
    eao_range: tuple[int, int]

    @classmethod
    def load(cls, path: Path, only: list[str], skip: list[str], eao_range: tuple[int, int] | None) -> "Selection":
        if eao_range and not 1 <= eao_range[0] <= eao_range[1]:
            raise InputError(f"`eao_range` takes a length and a longer one, not {eao_range[0]} {eao_range[1]}")
        everything = load_sequences(path)
        skipped = set(select(everything, skip))
        if not (chosen := [each for each in (select(everything, only) if only else everything) if each not in skipped]):
            raise InputError("`skip` leaves no sequences")
        return cls(path.resolve().name, everything, chosen, eao_range or scores.usual_eao_range(everything))


@dataclass
class Findings:
    selection: Selection
    trackers: list[str]
    trials: dict[str, dict[str, list[Trial]]] = field(default_factory=dict)  # by protocol, then by tracker
    speed: dict[str, dict[str, float]] = field(default_factory=dict)
    failures: list[dict[str, str]] = field(default_factory=list)
    reused: int = 0  # trials from an earlier benchmark

    def add_failure(self, protocol: str, tracker: str, sequence: str, cause: str) -> None:
        self.failures.append({"protocol": protocol, "tracker": tracker, "sequence": sequence, "cause": cause})

    @cached_property
    def summary(self) -> Summary:
        """To be read once everything is measured."""
        scorers: dict[str, Callable[[list[Trial]], Scores]] = {LONG_TERM: scores.long_term}
        scorers[RESETS] = partial(scores.resets, eao_range=self.selection.eao_range)
        scored = {
            protocol: {
                tracker: scorers.get(protocol, scores.one_pass)(scorable)
                for tracker, trials in by_tracker.items()
                if (scorable := [trial for trial in trials if trial.sequence.visible.sum() > 1])
            }
            for protocol, by_tracker in self.trials.items()
        }
        if ONE_PASS in scored and BACKWARDS in scored:
            both = {
                tracker: _both_ways(each, scored[BACKWARDS].get(tracker)) for tracker, each in scored[ONE_PASS].items()
            }
            scored[BOTH_WAYS] = {tracker: each for tracker, each in both.items() if each}
        scored = {protocol: by_tracker for protocol, by_tracker in scored.items() if by_tracker}
        return {
            "format": FORMAT,
            "dataset": self.selection.name,
            "trackers": self.trackers,
            "scores": scored,
            "differences": [row for protocol, each in scored.items() for row in _differences(protocol, each)],
            "speed": self.speed,
            "failures": self.failures,
        }


def _both_ways(forwards: Scores, backwards: Scores | None) -> Scores | None:
    ahead, back = forwards["by_sequence"], backwards["by_sequence"] if backwards else {}
    means = {
        name: {key: (ahead[name][key] + back[name][key]) / 2 for key in back[name]} for name in ahead if name in back
    }
    if not means:
        return None
    overall = {key: float(np.mean([each[key] for each in means.values()])) for key in next(iter(means.values()))}
    for key in ("sure_and_wrong", "needless_doubt"):
        if backwards and forwards.get(key) is not None and backwards.get(key) is not None:
            overall[key] = (forwards[key] + backwards[key]) / 2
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
