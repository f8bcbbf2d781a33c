"""From the network's box for every cell to a few distinct candidates, best first."""

from typing import NamedTuple

import numpy as np

from followspot.trackers.spot.judge import Judge, describe
from followspot.trackers.spot.network import Cells, Floats, View
from followspot.trackers.spot.settings import Settings

_NEARNESS = 0.73  # of the distance prior, in squared mean sides
_AGREEMENT = 8  # cells whose centres lie this near, in crop pixels, vote on one box
_DISTINCT = 0.45  # of a box's size


class Candidate(NamedTuple):
    box: Floats
    score: float  # the network's
    verdict: float  # the judge's
    description: Floats
    view: View

    @property
    def confidence(self) -> float:
        return float(self.score**0.4 * self.verdict**0.6)


def rank(
    cells: Cells, view: View, judge: Judge | None, expected: Floats, prior: float, settings: Settings
) -> list[Candidate]:
    """`prior`, from 0 to 1, says how much it counts to lie near the `expected` box."""
    scores, centres, sizes = cells.scores, cells.boxes[:2], cells.boxes[2:]
    local = view.local(expected)[:, None]
    shift = (centres - local[:2]) ** 2
    reshaping = abs(np.log(sizes / local[2:]))
    nearness = np.exp((shift[0] + shift[1]) / (-_NEARNESS * local[2] * local[3]))
    merit = scores * (1 - prior + prior * nearness) * np.exp(-settings.reshape_penalty * (reshaping[0] + reshaping[1]))
    appeal = merit * np.sqrt(np.maximum(cells.response, 0.02)) if settings.uses("filter-vote") else merit.copy()
    peaks, voters = [], []
    for _ in range(settings.candidates):
        peaks.append(peak := int(appeal.argmax()))
        x, y, w, h = cells.boxes[:, peak].tolist()
        across, down = abs(centres[0] - x), abs(centres[1] - y)
        appeal[(across < _DISTINCT * w) & (down < _DISTINCT * h)] = -1
        voters.append((across + down < _AGREEMENT) & (scores >= scores[peak] / 2))
    votes = (scores + 1e-9) * voters
    boxes = votes @ cells.boxes.T / votes.sum(1, keepdims=True)
    best_scores, descriptions = votes.max(1), describe(view, boxes)
    verdicts = judge.verdicts(descriptions) if judge else best_scores
    order = np.argsort(-merit[peaks] * verdicts**settings.judge_power, kind="stable")
    boxes = view.in_frame(boxes)
    return [Candidate(boxes[i], float(best_scores[i]), float(verdicts[i]), descriptions[i], view) for i in order]
