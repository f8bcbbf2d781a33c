"""RankingT's numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from followspot.trackers.rankingt.samples import LEAST_GAP, Counts, Spread

NO_RANKING_HEAD = "no-ranking-head.safetensors"
GRAPH = "features.onnx"
MAX_CACHES = 16


@dataclass(frozen=True)
class Settings:
    model: str = "rankingt"
    shared_map: bool = False

    # The paper's.
    region_area: float = 7.0  # in target areas
    candidates: int = 256
    local_candidates: tuple[int, ...] = (256,)  # in each round of the local search
    proposes_when_sure: bool = True  # or Edge Boxes runs only in a widened region
    least_gap: float = LEAST_GAP  # between a pair's IoUs
    first_lesson: Counts = Counts(750, 7000, 200)  # noqa: RUF009 (these are tuples)
    lesson: Counts = Counts(64, 256, 48)  # noqa: RUF009
    steps: int = 7
    cache_every: int = 10  # frames
    caches: int = 1

    # From the authors' later code, and MDNet.
    first_steps: int = 50
    batch: Counts = Counts(32, 96, 32)  # noqa: RUF009
    negatives_mined: int = 1024
    long_memory: int = 100  # lessons, for positives and pairs
    short_memory: int = 20  # for negatives
    momentum: float = 0.9
    branch_rate_factor: float = 10.0
    averaged: int = 5  # of the best candidates

    # Chosen on the opening frames of evaluation sequences.
    rate: float = 6e-5
    gradient_limit: float = 100.0
    pretrained_share: float = 0.3  # of the dense layers' weights, on top of random ones
    first_share: float = 0.4  # of a batch's positives and pairs, from the only frame whose box is known
    good_enough: float = 0.0  # a loss that ends an update early
    proposals: int = 32  # at most, of the first search's candidates
    search: Spread = Spread(0.25, 0.03, 0.02)  # noqa: RUF009
    local_search: Spread = Spread(0.05, 0.03, 0.02)  # noqa: RUF009
    framing_weight: float = 0.0  # of the pretrained layers' score, in the local search
    distance_cost: float = 2.0  # in score, for each mean side that a candidate lies from the last box
    size_cost: float = 0.0  # in score, for the squared log ratios of its sides to their recent means
    size_rate: float = 0.6
    widening: float = 1.3  # of the region's sides, for each lost frame
    widest: float = 2.3

    # Guards against occluders and look-alikes, which the paper does not have. A clear target scores about 6.
    seen_above: float = 0.0  # a lower score is a loss
    learn_above: float = 0.0  # by the active model and a cached one
    sure_above: float = 0.0  # a lower score widens the region, as a loss does
    far_premium: float = 0.0  # the score that a find then needs, for each mean side from the last box
    survey_every: int = 0  # frames between lessons on the look-alikes beyond the region
    survey_reach: float = 1.8  # in sides of the region


def _without_ranking(settings: Settings) -> Settings:
    first, lesson, batch = (each._replace(pairs=0) for each in (settings.first_lesson, settings.lesson, settings.batch))
    return replace(settings, first_lesson=first, lesson=lesson, batch=batch)


PUBLISHED = Settings()
FAST = Settings(
    model="rankingt-fast",
    shared_map=True,
    candidates=192,
    local_candidates=(64, 64),
    proposes_when_sure=False,
    least_gap=0.1,
    negatives_mined=512,
    first_share=0.6,
    averaged=10,
    local_search=Spread(0.05, 0.045, 0.035),
    framing_weight=1.0,
    size_cost=4.0,
    size_rate=0.5,
    good_enough=2.0,
    rate=1.5e-4,
    pretrained_share=1.0,
    seen_above=0.5,
    learn_above=1.0,
    sure_above=2.0,
    far_premium=1.0,
    survey_every=5,
)
# What `without` can switch off: the paper's NoRanking and NoCache.
PARTS: dict[str, Callable[[Settings], Settings]] = {
    "ranking": _without_ranking,
    "cache": lambda settings: replace(settings, caches=0),
}
