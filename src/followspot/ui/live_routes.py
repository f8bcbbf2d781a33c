"""What the live page can ask of the server, beside its commands."""

import json

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot.ui import pictures


def _picture(request: Request) -> Response:
    """The next picture, with its boxes in a header so that the two always match. It is empty if none came in time."""
    if (watch := request.app.state.server.watch) is None:
        return Response(status_code=204)
    named = request.path_params
    sight = watch.sight_after(named["seen"] - 1 if named["watch"] == watch.id else -1)
    image = pictures.quick(sight.frame, named["width"]) if sight else b""
    return Response(image, 200, {"Live": json.dumps(watch.describe(sight))}, "image/jpeg")


def _rows(request: Request) -> Response:
    if (watch := request.app.state.server.watch) is None or watch.file is None:
        return Response(status_code=404)
    whole = watch.file.read_bytes().rpartition(b"\n")[0] + b"\n"  # the file is still growing
    return Response(whole, 200, {"Content-Disposition": f"attachment; filename={watch.file.name}"}, "text/csv")


LIVE_ROUTES = [Route("/api/live/picture/{watch}/{seen:int}/{width:int}", _picture), Route("/api/live/rows", _rows)]
