"""The field's measures, as pure functions of arrays."""

from typing import NamedTuple

import numpy as np

from followspot.boxes import iou
from followspot.datasets.regions import Flags, Floats

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51.0)
RELATIVE_THRESHOLDS = np.arange(51) / 100
REPORTED_THRESHOLD = 20  # the index of 20 px and of 0.20


def _count_up_to(values: Floats, thresholds: Floats) -> Floats:
    return np.searchsorted(np.sort(values), thresholds, side="right").astype(np.float64)  # NaN sorts last


def success_curve(overlaps: Floats) -> Floats:
    """The share of frames whose overlap is above each threshold. Its mean is the AUC."""
    return 1 - _count_up_to(overlaps, OVERLAP_THRESHOLDS) / len(overlaps)


def precision_curves(boxes: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """The share of frames whose centre is within each distance: in pixels, and in units of the true size."""
    # OTB's centre, kept in its order of operations: whole-pixel boxes often land exactly on a threshold.
    error = (boxes[:, :2] + (boxes[:, 2:] - 1) / 2) - (truth[:, :2] + (truth[:, 2:] - 1) / 2)
    pixels, relative = (np.sqrt(each[:, 0] ** 2 + each[:, 1] ** 2) for each in (error, error / truth[:, 2:]))
    return _count_up_to(pixels, PIXEL_THRESHOLDS) / len(boxes), _count_up_to(relative, RELATIVE_THRESHOLDS) / len(boxes)


def clipped_iou(boxes: Floats, truth: Floats, size: tuple[int, int]) -> Floats:
    """GOT-10k's overlap, which moves a box into the frame before it trims it."""
    pair = np.stack([boxes, truth])
    corner = np.clip(pair[..., :2], 0, size)
    return iou(*np.concatenate([corner, np.clip(pair[..., 2:], 0, size - corner)], -1))


def expected_overlap_curves(fragments: list[Floats], failed: Flags, weights: Floats) -> Floats:
    """VOT's EAO curve for each row of `weights` [curves, fragments].

    A fragment holds the overlaps from an initialisation on. One that ended in failure counts as zero from then on;
    one that reached the end of its video drops out.
    """
    lengths = np.array([len(fragment) for fragment in fragments])
    steps = np.arange(lengths.max())
    overlaps = np.zeros((len(fragments), len(steps)))
    for row, fragment in zip(overlaps, fragments, strict=True):
        row[1 : len(fragment)] = fragment[1:]
    counts = failed[:, None] | (steps < lengths[:, None])
    means = overlaps.cumsum(1) / np.maximum(steps, 1)
    with np.errstate(invalid="ignore"):
        return (weights @ (means * counts)) / (weights @ counts)


class FScore(NamedTuple):
    f: float
    precision: float
    recall: float
    threshold: float


def long_term_f_score(overlaps: list[Floats], confidences: list[Floats], visible_counts: list[int]) -> FScore:
    """At the best single confidence threshold for all sequences. Overlap is 0 where the target is absent."""
    ranked = np.sort(np.concatenate(confidences))[::-1]
    if margin := len(ranked) // 98:
        ranked = ranked[np.linspace(margin, len(ranked) - margin, 98).round().astype(int)]
    thresholds = np.append(ranked, -np.inf)
    precision, recall = np.zeros((2, len(thresholds)))
    for overlap, confidence, visible in zip(overlaps, confidences, visible_counts, strict=True):
        order = np.argsort(-confidence)
        chosen = np.searchsorted(-confidence[order], -thresholds, side="right")
        total = np.append(0, overlap[order].cumsum())[chosen]
        precision += np.where(chosen, total / np.maximum(chosen, 1), 1) / len(overlaps)
        recall += total / visible / len(overlaps)
    scores = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = scores.argmax()
    return FScore(*map(float, (scores[best], precision[best], recall[best], max(thresholds[best], ranked[-1]))))


def paired_interval(differences: Floats, resamples: int = 10_000) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean of per-sequence differences. It is seeded, so it repeats."""
    random = np.random.default_rng(0)
    means = [random.choice(differences, (100, len(differences))).mean(1) for _ in range(resamples // 100)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
