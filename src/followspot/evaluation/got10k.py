"""Our trackers inside the `got10k` toolkit."""

from pathlib import Path

import numpy as np
from got10k.trackers import Tracker
from PIL import Image

from followspot import trackers
from followspot.datasets.regions import Floats
from followspot.evaluation.polygons import upright_box


class Got10kTracker(Tracker):
    """For any of its experiments, as in `ExperimentOTB(root).run(Got10kTracker("spot"))`.

    The toolkit skips sequences that have a result under `name`, so give each version of a tracker a name of its own.
    """

    def __init__(self, tracker: str = "spot", *, name: str | None = None, **options: object) -> None:
        super().__init__(name or "_".join([tracker, *(f"{key}={value}" for key, value in options.items())]), True)
        self._tracker = trackers.create(tracker, **options)

    def init(self, image: Image.Image | str | Path, box: Floats) -> None:
        self._tracker.init(_opened(image), upright_box(np.asarray(box)) if len(box) == 8 else box)

    def update(self, image: Image.Image | str | Path) -> Floats:
        return np.array(self._tracker.update(_opened(image)).box)


def _opened(image: Image.Image | str | Path) -> Image.Image:
    """Its VOT runner passes paths when `read_image` is off."""
    return Image.open(image) if isinstance(image, str | Path) else image
