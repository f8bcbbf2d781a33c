"""What the page can ask of the server. This is private to the two of them, and may change in any release."""

import json
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from followspot.doubt import SURE
from followspot.errors import FollowspotError, InputError, describe_and_log
from followspot.targets import MAX_FRAME
from followspot.trackers import TRACKERS
from followspot.ui import finding, pictures, places
from followspot.ui.commands import obey
from followspot.ui.exports import CATALOGUE
from followspot.ui.live_routes import LIVE_ROUTES
from followspot.ui.scratch import scratch_folder
from followspot.ui.state import ServerState
from followspot.video import open_video

# Windows would look these up in its registry, which often gets JavaScript wrong.
for _suffix, _type in {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}.items():
    mimetypes.add_type(_type, _suffix)
_LONGEST_COMMAND = 2**20


def make_app(state: ServerState) -> Starlette:
    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        yield
        state.close()

    app = Starlette(
        routes=[
            Route("/api/about", _about),
            Route("/api/state", _state),
            Route("/api/command", _command, methods=["POST"]),
            Route("/api/upload", _upload, methods=["POST"]),
            Route("/api/first-frame", _first_frame),
            Route("/api/{project}/frames/{index:int}", _frame),
            Route("/api/{project}/crops/{target:int}/{start:int}/{stop:int}", _crop),
            Route("/api/{project}/glimpse", _glimpse),
            Route("/api/{project}/totals", _totals),
            Route("/api/{project}/lines", _lines),
            Route("/api/exports/{export}", _download),
            *LIVE_ROUTES,
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers=dict.fromkeys([FollowspotError, OSError], _refuse),
        lifespan=lifespan,
    )
    app.state.server = state
    return app


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")


def _refuse(_request: Request, error: Exception) -> Response:
    return _json({"error": describe_and_log(error)}, 400)


def _number(request: Request, name: str, default: int) -> int:
    try:
        return int(request.query_params.get(name, default))
    except ValueError:
        raise InputError(f"{name} is a whole number") from None


def _about(_request: Request) -> Response:
    return _json(
        {
            "trackers": list(TRACKERS),
            "exports": CATALOGUE,
            "unsure": SURE,
            "folder": str(places.own_folder()),
            "suggestions": [{"name": path.name, "path": str(path)} for path in finding.suggestions()],
        }
    )


def _state(request: Request) -> Response:
    return _json(request.app.state.server.describe(request.query_params.get("project"), _number(request, "since", -1)))


def _frame(request: Request) -> Response:
    project = request.app.state.server.current(request.path_params["project"])
    frames, index = project.frames, request.path_params["index"]
    if _number(request, "aside", 0):
        return Response(pictures.exact(project.side_reader.frame(index)), 200, {"Frame": str(index)}, "image/bmp")
    frame = frames.frame(frames.within_reach(index) if _number(request, "scrubbing", 0) else index)
    headers = {"Frame": str(frame.index)}
    if width := _number(request, "width", 0):
        return Response(pictures.quick(frame, width), headers=headers, media_type="image/jpeg")
    frames.expect_steps_back(frame.index)
    return Response(pictures.exact(frame), headers=headers, media_type="image/bmp")


def _crop(request: Request) -> Response:
    named = request.path_params
    project = request.app.state.server.current(named["project"])
    if found := project.strips.crop_for(project.rows_between(named["target"], named["start"], named["stop"])):
        row, crop = found
        return Response(crop, 200, {"Frame": str(row.frame), "Box": json.dumps(row.box)}, "image/jpeg")
    return Response(status_code=204)


def _first_frame(request: Request) -> Response:
    if opening := request.app.state.server.opening:
        return Response(pictures.quick(opening.frames.frame(0), 960), media_type="image/jpeg")
    return Response(status_code=204)


def _glimpse(request: Request) -> Response:
    seen = request.app.state.server.current(request.path_params["project"]).tracking.glimpse
    return Response(pictures.glimpse(*seen), media_type="image/jpeg") if seen else Response(status_code=204)


def _totals(request: Request) -> Response:
    return _json(request.app.state.server.current(request.path_params["project"]).measure())


def _lines(request: Request) -> Response:
    project = request.app.state.server.current(request.path_params["project"])
    start, stop, columns = (min(max(_number(request, name, 1), 0), MAX_FRAME) for name in ("start", "stop", "columns"))
    return _json(project.measured.lines(request.query_params.get("plots", "").split(","), range(start, stop), columns))


def _download(request: Request) -> Response:
    export = request.app.state.server.export
    if not export or export.id != request.path_params["export"] or export.status != "done" or not export.path.exists():
        return Response(status_code=404)
    if export.is_outdated:  # a page may not have heard of the edit yet
        return Response(status_code=410)
    if extra := export.extras.get(request.query_params.get("extra")):
        if not extra.exists():
            return Response(status_code=404)
        return FileResponse(extra, filename=extra.name, content_disposition_type="inline")
    if export.path.is_dir():
        disposition = f"attachment; filename*=utf-8''{quote(export.path.name)}.zip"
        return Response(export.zipped(), headers={"Content-Disposition": disposition}, media_type="application/zip")
    return FileResponse(export.path, filename=export.path.name)


async def _upload(request: Request) -> Response:
    name = Path(request.query_params.get("name", "").replace("\0", "")).name.strip(". ") or "video"
    if name.lower().endswith(".json"):
        raise InputError("a project finds its video by its own place, so paste its path instead")
    places.own_folder().mkdir(exist_ok=True)
    with scratch_folder(places.own_folder()) as scratch:
        upload = scratch / name
        try:
            with upload.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            video = await run_in_threadpool(open_video, upload)
        except ClientDisconnect:
            return Response(status_code=400)
        except InputError as error:
            raise InputError(str(error).replace(str(upload), f"“{name}”")) from None
        kept = await run_in_threadpool(finding.original_of, video)
        kept = kept or upload.rename(places.free_path(places.own_folder(), upload.stem, upload.suffix))
    await run_in_threadpool(request.app.state.server.open, str(kept))
    return _json({})


async def _command(request: Request) -> Response:
    if int(request.headers.get("content-length", _LONGEST_COMMAND)) >= _LONGEST_COMMAND:
        raise InputError("that command is too long")
    try:
        details = dict(await request.json())
        name, identity = str(details.pop("do")), details.pop("project", "")
    except (ValueError, TypeError, KeyError):
        raise InputError("a command is a JSON object with the field 'do'") from None
    return _json(await run_in_threadpool(obey, request.app.state.server, identity, name, details))
