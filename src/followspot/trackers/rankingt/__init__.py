"""RankingT (Cevikalp, Saribas, Benligiray and Kahvecioglu, 2019). PyTorch and OpenCV load only when one is made."""

import os
from dataclasses import replace
from pathlib import Path

from followspot.errors import check_count, choose, require_extra
from followspot.machine import MAX_THREADS
from followspot.trackers.base import Tracker
from followspot.trackers.rankingt.settings import MAX_CACHES, PARTS, Settings
from followspot.trackers.runtime import WEIGHTS


def create_rankingt(
    settings: Settings,
    threads: int = 1,
    device: str | None = None,
    weights: str | os.PathLike[str] | None = None,
    without: str | None = None,
    caches: int = 1,
) -> Tracker:
    check_count("threads", threads, MAX_THREADS)
    check_count("caches", caches, MAX_CACHES)
    settings = replace(settings, caches=caches)
    if without:
        settings = choose("part", without, PARTS)(settings)
    require_extra("papers", "torch", "safetensors", "cv2")
    from followspot.trackers.rankingt.runtime import load_network
    from followspot.trackers.rankingt.tracker import RankingT

    network = load_network(Path(weights or WEIGHTS / settings.model), settings, device, threads)
    return RankingT(settings, network, threads)
