"""RankingT, a frame at a time: search, search locally, and learn if the active and the cached model both agree."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from followspot.boxes import Box, iou, kept_in_frame
from followspot.crops import Picture
from followspot.networks.rankingt import RankingNet
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.rankingt.caches import Caches
from followspot.trackers.rankingt.features import Describe, describer
from followspot.trackers.rankingt.learner import Learner
from followspot.trackers.rankingt.proposals import edge_boxes
from followspot.trackers.rankingt.runtime import running
from followspot.trackers.rankingt.samples import (
    Boxes,
    Counts,
    across,
    around,
    draw_lesson,
    draw_positives,
    region_of_interest,
)
from followspot.trackers.rankingt.settings import Settings
from followspot.trackers.rankingt.survey import look_alikes
from followspot.trackers.rankingt.views import other_views

_FAR = 1.5  # mean sides, beyond which a find needs no higher score
_USUAL_SIZE_RATE = 0.03


class Find(NamedTuple):
    box: Box
    score: float  # above 0 for the target
    features: Tensor


class RankingT(Tracker):
    def __init__(self, settings: Settings, network: RankingNet, threads: int) -> None:
        self._settings, self._network, self._threads = settings, network, threads
        self._pretrained = network.head()

    def _start(self, picture: Picture, box: Box) -> None:
        settings = self._settings
        self._random = np.random.default_rng(0)
        self._box, self._reach, self._frame = box, 1.0, 0
        self._usual_size = np.log(box[2:])
        with running(self._threads):
            region = region_of_interest(box, settings.region_area * settings.widest**2)
            describe = self._describer(picture, region, box)
            features, gaps = self._lesson(describe, region, settings.first_lesson)
            varied = self._other_positives(picture)
            features[: len(varied)] = varied
            self._learner = Learner(self._pretrained, features, gaps, settings, self._random)
            self._caches = Caches(settings.caches)
            self._caches.refresh(self._learner.model, describe(np.array([box])))

    def _follow(self, picture: Picture) -> Result:
        settings, last, active = self._settings, self._box, self._learner.model
        region = region_of_interest(last, settings.region_area * self._reach**2)
        with running(self._threads):
            describe = self._describer(picture, region, last)
            candidates = self._candidates(picture, region)
            features = describe(candidates)
            found = self._search(active, candidates, features, describe)
            for older in self._caches.models[:-1] if found.score <= settings.seen_above else ():
                # The target may be back in a view that only an older model knows.
                if (known := self._search(older, candidates, features, describe)).score > 1:
                    active.load_state_dict(older.state_dict())
                    found = known
                    break

            jump = min(float(self._distances(np.array([found.box]))[0]), _FAR) if self._reach > 1 else 0
            margin = found.score - settings.seen_above - settings.far_premium * jump
            is_seen = margin > 0
            is_sure = is_seen and found.score > settings.sure_above
            self._reach = 1 if is_sure else min(self._reach * settings.widening, settings.widest)
            if is_seen:
                size = last[2:] * np.divide(found.box[2:], last[2:]) ** settings.size_rate
                self._box = kept_in_frame(Box.around(*found.box.centre, *size), last, *picture.shape[1::-1])
                self._usual_size += _USUAL_SIZE_RATE * (np.log(last[2:]) - self._usual_size)
                if found.score > settings.learn_above and self._caches.agree(found.features, settings.learn_above):
                    self._learn(picture, describe, region)
            self._frame += 1
            if self._frame % settings.cache_every == 0:
                self._caches.refresh(active, found.features)
        return Result(self._box, (1 + math.tanh(margin)) / 2, State.TRACKED if is_seen else State.LOST)

    def _describer(self, picture: Picture, region: Box, target: Box) -> Describe:
        return describer(self._network.layers, picture, region, target, self._random)

    def _candidates(self, picture: Picture, region: Box) -> Boxes:
        """Edge Boxes, random boxes near the last one, and random boxes anywhere in the region."""
        settings, half = self._settings, self._settings.candidates // 2
        proposes = settings.proposes_when_sure or self._reach > 1
        proposed = edge_boxes(picture, region, self._box, settings.proposals) if proposes else np.empty((0, 4))
        near = around(self._box, half - len(proposed), settings.search, self._random)
        return np.concatenate([proposed, near, across(region, self._box, half, settings.search, self._random)])

    def _search(self, model: nn.Module, boxes: Boxes, features: Tensor, describe: Describe) -> Find:
        """The best of these boxes, refined by the local search."""
        settings = self._settings
        best = Box(*boxes[self._merits(boxes, model(features)).argmax()])
        for count in settings.local_candidates:
            boxes = np.concatenate([[best], around(best, count - 1, settings.local_search, self._random)])
            scores = model(features := describe(boxes))
            # The active model has learned the errors of earlier boxes. The pretrained one has not.
            framing = settings.framing_weight * self._pretrained(features) if settings.framing_weight else 0
            top = np.argsort(-self._merits(boxes, scores + framing), kind="stable")[: settings.averaged]
            best = Box(*boxes[top[0]])
        together = boxes[top][iou(boxes[top], best) > 0.5]
        return Find(Box(*together.mean(0)), float(scores[top[0]]), features[top[0], None])

    def _merits(self, boxes: Boxes, scores: Tensor) -> np.ndarray:
        settings, oddness = self._settings, np.square(np.log(boxes[:, 2:]) - self._usual_size).sum(1)
        costs = settings.distance_cost * self._distances(boxes) / self._reach + settings.size_cost * oddness
        return scores.cpu().numpy() - costs

    def _distances(self, boxes: Boxes) -> np.ndarray:
        """From the last box, in its mean sides."""
        last = self._box
        return np.hypot(*(boxes[:, :2] + boxes[:, 2:] / 2 - last.centre).T) / math.sqrt(last.w * last.h)

    def _learn(self, picture: Picture, describe: Describe, region: Box) -> None:
        settings, counts = self._settings, self._settings.lesson
        features, gaps = self._lesson(describe, region, counts)
        if settings.survey_every and self._frame % settings.survey_every == 0:
            wide = region_of_interest(self._box, settings.region_area * settings.survey_reach**2)
            far = self._describer(picture, wide, self._box)
            rivals = look_alikes(self._learner.model, far, wide, self._box, self._random)[: counts.negatives // 2]
            features[counts.positives : counts.positives + len(rivals)] = rivals
        self._learner.learn(features, gaps)

    def _lesson(self, describe: Describe, region: Box, counts: Counts) -> tuple[Tensor, Tensor]:
        lesson = draw_lesson(self._box, region, counts, self._random, self._settings.least_gap)
        features = describe(lesson.boxes)
        return features, torch.from_numpy(lesson.gaps).to(features)

    def _other_positives(self, picture: Picture) -> Tensor:
        """Two thirds of the first frame's positives come from other views of it."""
        area = self._settings.region_area
        views, target = other_views(picture, region_of_interest(self._box, area), self._box)
        region, count = region_of_interest(target, area), 2 * self._settings.first_lesson.positives // 3 // len(views)
        describers = (self._describer(view, region, target) for view in views)
        return torch.cat([describe(draw_positives(target, count, self._random)) for describe in describers])
