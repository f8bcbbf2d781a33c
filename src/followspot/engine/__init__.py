"""Runs trackers over a clip: `planning` makes legs, `sweeping` tracks them, `joining` makes their rows final."""
