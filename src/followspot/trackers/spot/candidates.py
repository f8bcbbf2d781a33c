"""From the network's box for every cell to a few distinct candidates, best first."""

from typing import NamedTuple

import numpy as np

from followspot.trackers.spot.classifier import Classifier, describe
from followspot.trackers.spot.network import Cells, Floats, View

_COUNT = 4
_VERDICT_POWER = 1.5
_NEARNESS = 0.73  # of the distance prior, in squared mean sides
_AGREEMENT = 8  # cells whose centres lie this near, in crop pixels, vote on one box
_DISTINCT = 0.45  # of a box's size


class Candidate(NamedTuple):
    box: Floats
    score: float  # the network's
    verdict: float  # the classifier's
    merit: float  # both, with its nearness and its change of shape
    description: Floats
    view: View

    @property
    def match(self) -> float:
        """How much it looks like the target, from 0 to 1."""
        return float(self.score**0.4 * self.verdict**0.6)

    def with_verdict(self, verdict: float) -> "Candidate":
        return self._replace(verdict=verdict, merit=self.merit * (verdict / self.verdict) ** _VERDICT_POWER)


def propose(
    cells: Cells, view: View, classifier: Classifier | None, expected: Floats, is_expected: bool
) -> list[Candidate]:
    prior = 0.5 * is_expected
    scores, centres, sizes = cells.scores, cells.boxes[:2], cells.boxes[2:]
    local = view.local(expected)[:, None]
    shift = (centres - local[:2]) ** 2
    reshaping = abs(np.log(sizes / local[2:]))
    nearness = np.exp((shift[0] + shift[1]) / (-_NEARNESS * local[2] * local[3]))
    merit = scores * (1 - prior + prior * nearness) * np.exp(-0.3 * (reshaping[0] + reshaping[1]))
    appeal = merit * np.sqrt(np.maximum(cells.response, 0.02))
    peaks, voters = [], []
    for _ in range(_COUNT):
        peaks.append(peak := int(appeal.argmax()))
        x, y, w, h = cells.boxes[:, peak].tolist()
        across, down = abs(centres[0] - x), abs(centres[1] - y)
        appeal[(across < _DISTINCT * w) & (down < _DISTINCT * h)] = -1
        voters.append((across + down < _AGREEMENT) & (scores >= scores[peak] / 2))
    votes = (scores + 1e-9) * voters
    boxes = votes @ cells.boxes.T / votes.sum(1, keepdims=True)
    best_scores, descriptions = votes.max(1), describe(view, boxes)
    verdicts = classifier.verdicts(descriptions) if classifier else best_scores
    figures = zip(
        best_scores.tolist(), verdicts.tolist(), (merit[peaks] * verdicts**_VERDICT_POWER).tolist(), strict=True
    )
    found = zip(view.in_frame(boxes), figures, descriptions, strict=True)
    return sorted((Candidate(box, *each, looks, view) for box, each, looks in found), key=lambda each: -each.merit)
