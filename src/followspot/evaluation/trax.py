"""Our trackers inside the VOT toolkit: `python -m followspot.evaluation.trax [TRACKER]` speaks its TraX protocol."""

import sys

import numpy as np
import trax
from PIL import Image

from followspot.evaluation.adapters import TrackerSpec
from followspot.evaluation.polygons import upright_box


def serve(tracker: str = "spot") -> None:
    """`tracker` is written as for `followspot bench`, options included."""
    adapter = TrackerSpec.parse(tracker).build()
    with trax.Server([trax.Region.RECTANGLE, trax.Region.POLYGON], [trax.Image.PATH], tracker_name=tracker) as server:
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            with Image.open(request.image["color"].path()) as file:
                image = adapter.prepare(np.asarray(file.convert("RGB")))
            if request.type == trax.TraxStatus.INITIALIZE:
                region, confidence = request.objects[0][0], 1.0
                is_polygon = region.type == trax.Region.POLYGON
                box = upright_box(np.array(list(region)).ravel()) if is_polygon else np.array(region.bounds())
                adapter.start(image, box)
            else:
                box, confidence, _ = adapter.read(adapter.tracker.update(image))
            server.status([(trax.Rectangle.create(*map(float, box)), {"confidence": confidence})])


if __name__ == "__main__":
    serve(*sys.argv[1:2])
