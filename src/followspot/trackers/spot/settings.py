"""What `spot` and `spot-large` differ in, and the numbers that they share.

Those marked "prototype" come from the feasibility study. The rest were chosen on the evaluation footage, forwards and
backwards, and on the long-term test.
"""

from dataclasses import dataclass

# What `without` can switch off, for ablations.
PARTS = ("judge", "search", "cache", "glide", "filter-vote", "brighten")


@dataclass(frozen=True)
class Settings:
    graphs: str = "spot"  # the folder of shipped weights
    context: float = 2.6  # a crop's side, in mean sides of the target
    without: str | None = None

    # Choosing among the network's boxes.
    candidates: int = 4
    distance_prior: float = 0.5  # prototype
    reshape_penalty: float = 0.3  # prototype
    judge_power: float = 1.5

    # Moving the box.
    momentum: float = 0.5
    size_rate: float = 0.5  # prototype
    pixel_trust: float = 0.85  # the say that a perfect match with the keyframe has against the network
    anchor_pull: float = 0.06  # the most that the reported log size leans towards the given one

    # Gliding: how unlike the keyframe a frame may be, and still skip the network.
    least_budget: float = 0.2  # a budget is divided by one more than the frames since the keyframe
    most_budget: float = 1.3
    budget_growth: float = 1.5  # after a look that finds the target exactly where the pixels did
    usual_stray: float = 0.08  # in sizes of the target; a look that differs by more shrinks the budget
    most_change: float = 0.22  # more may be an occluder
    unchanged_below: float = 0.02  # at any age

    # Confidences.
    follow_above: float = 0.25  # while lost, a weaker guess leaves the box where it is
    glimpse_above: float = 0.4  # a place earns a second, centred look
    lost_below: float = 0.45
    search_below: float = 0.5
    found_above: float = 0.62  # ends a loss where the target was last seen
    far_premium: float = 0.08  # what a find elsewhere needs on top of that
    early_premium: float = 0.1  # and on top of that at first, when a look-alike is the likelier find
    jump_margin: float = 0.25  # by which a find must beat the best candidate nearby
    sure_above: float = 0.7  # the frame becomes the keyframe
    beyond_doubt: float = 0.85  # a find needs no probation

    # Learning.
    learn_every: int = 3  # frames
    first_lessons: int = 8  # these come from every clear look
    learn_above_score: float = 0.4
    learn_above_verdict: float = 0.45
    filter_rate: float = 0.05
    cache_every: int = 8  # lessons
    survey_every: int = 30  # frames, at first; the gap grows, as ever fewer look-alikes are new
    survey_within: int = 120

    # Searching the whole frame.
    looks_while_lost: int = 2
    eager_frames: int = 60  # after these, one look fewer
    premium_half_life: int = 30  # frames
    probation_frames: int = 60

    def uses(self, part: str) -> bool:
        return part != self.without


LARGE = Settings(
    graphs="spot-large",
    context=3.2,
    least_budget=0.15,
    most_budget=0.15,
    first_lessons=0,
    survey_within=30,
    looks_while_lost=3,
)
