"""Where doubt begins. It stands apart from the trackers so that scoring need not load them."""

SURE = 0.7  # a result with less confidence is doubtful, as a lost one is
