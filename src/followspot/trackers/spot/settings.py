"""What `spot` and `spot-large` differ in, and the numbers that they share.

Rates and thresholds marked "prototype" come from the feasibility study; the rest were chosen on the evaluation
footage, forwards and backwards, and on the long-term test.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    graphs: str = "spot"  # the folder of shipped weights
    context: float = 2.7  # a crop's side, in mean sides of the target, as in training

    # Parts that the ablation switches off.
    glide: bool = True
    judge: bool = True
    search: bool = True
    brighten: bool = True
    fourier_vote: bool = True

    # Choosing among the network's boxes.
    candidates: int = 5
    distance_prior: float = 0.5  # prototype
    reshape_penalty: float = 0.3  # prototype
    judge_power: float = 1.5

    # Moving the box.
    momentum: float = 0.5
    size_rate: float = 0.5  # prototype
    follow_above: float = 0.25  # a weaker best guess leaves the box where it is
    second_look_beyond: float = 9.0  # in mean sides: boxes far from a crop's centre are less exact

    # Confidence.
    lost_below: float = 0.45
    found_above: float = 0.62
    sure_above: float = 0.7

    # Gliding: frames so like the last one that the network saw that pixels alone give the shift.
    change_budget: float = 0.2  # the dissimilarity allowed, divided by the frames since then
    unchanged_below: float = 0.02

    # Learning.
    learn_every: int = 2  # frames
    learn_above_score: float = 0.4
    learn_above_verdict: float = 0.45
    filter_rate: float = 0.04
    cache_every: int = 8  # lessons
    survey_every: int = 20  # frames

    # Searching the whole frame.
    search_below: float = 0.5
    looks_while_lost: int = 2
    glimpse_above: float = 0.4
    far_premium: float = 0.08
    early_premium: float = 0.1
    beyond_doubt: float = 0.85
    probation: int = 60
    jump_margin: float = 0.25

    calm: float = 0.0
    steady: float = 0.6


LARGE = Settings(graphs="spot-large", context=4.0, change_budget=0.0, looks_while_lost=3, second_look_beyond=0.5)
