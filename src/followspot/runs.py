"""Runs of true values."""

import numpy as np
from numpy.typing import NDArray


def runs_of(flags: NDArray[np.bool_], first: int = 0) -> list[range]:
    """The places of each run, where the first flag has the place `first`."""
    edges = first + np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [range(*ends) for ends in edges.reshape(-1, 2).tolist()]
