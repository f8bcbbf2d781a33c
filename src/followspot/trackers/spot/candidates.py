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
    distance = ((centres - expected[:2, None]) ** 2).sum(0) / (expected[2] * expected[3])
    reshaping = abs(np.log(sizes / expected[2:, None])).sum(0)
    merit = scores * (1 - prior + prior * np.exp(distance / -_NEARNESS)) * np.exp(-settings.reshape_penalty * reshaping)
    appeal = merit * np.sqrt(np.maximum(cells.response, 0.02)) if settings.fourier_vote else merit.copy()
    peaks = []
    for _ in range(settings.candidates):
        peaks.append(peak := int(appeal.argmax()))
        near = abs(centres - centres[:, peak, None]) < _DISTINCT * sizes[:, peak, None]
        appeal[near[0] & near[1]] = -1
    agree = abs(centres - centres.T[peaks, :, None]).sum(1) < _AGREEMENT * view.scale
    votes = (scores + 1e-9) * (agree & (scores >= scores[peaks, None] / 2))
    boxes = votes @ cells.boxes.T / votes.sum(1, keepdims=True)
    best_scores, descriptions = votes.max(1), describe(view, boxes)
    verdicts = judge.verdicts(descriptions).clip(0.02, 1) if judge else best_scores
    order = np.argsort(-merit[peaks] * verdicts**settings.judge_power, kind="stable")
    return [Candidate(boxes[i], float(best_scores[i]), float(verdicts[i]), descriptions[i], view) for i in order]
