"""What `spot` and `spot-large` differ in."""

from dataclasses import dataclass

# What `without` can switch off, for ablations.
PARTS = ("judge", "search", "cache", "glide", "outline", "look-alikes", "filter-vote", "brighten")


@dataclass(frozen=True)
class Settings:
    graphs: str = "spot"  # the folder of shipped weights
    context: float = 2.6  # a crop's side, in mean sides of the target
    glide_budget: float = 2.2  # the most change that may pass without a look; see `gliding`
    survey_within: int = 120  # frames between looks around for look-alikes
    looks_while_lost: int = 2
    without: tuple[str, ...] = ()

    def uses(self, part: str) -> bool:
        return part not in self.without


LARGE = Settings(graphs="spot-large", context=3.2, glide_budget=0.15, survey_within=30, looks_while_lost=3)
