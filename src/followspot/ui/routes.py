"""What the page can ask of the server. This is private to the two of them, and may change in any release."""

import inspect
import json
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from followspot.errors import FollowspotError, InputError, choose
from followspot.rendering.overlay import PALETTE
from followspot.trackers import TRACKERS
from followspot.ui import pictures, places
from followspot.ui.desk import Desk
from followspot.ui.edits import EDITS
from followspot.ui.exports import CATALOGUE
from followspot.ui.messages import explain
from followspot.video import open_video

_STATIC = {file.name: file for file in (Path(__file__).parent / "static").iterdir()}
# Windows would look these up in its registry, which often gets JavaScript wrong.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_LONGEST_COMMAND = 2**20


def make_app(desk: Desk) -> Starlette:
    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        yield
        desk.close()

    app = Starlette(
        routes=[
            Route("/api/about", _about),
            Route("/api/state", _state),
            Route("/api/command", _command, methods=["POST"]),
            Route("/api/upload", _upload, methods=["POST"]),
            Route("/api/first-frame", _first_frame),
            Route("/api/{work}/frames/{index:int}", _frame),
            Route("/api/{work}/glimpse", _glimpse),
            Route("/api/exports/{export}", _download),
            Route("/", _static),
            Route("/{name}", _static),
        ],
        exception_handlers=dict.fromkeys([FollowspotError, OSError], _refuse),
        lifespan=lifespan,
    )
    app.state.desk = desk
    return app


def _json(content: Any, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")


def _refuse(_request: Request, error: Exception) -> Response:
    return _json({"error": explain(error)}, 400)


def _number(request: Request, name: str, default: int) -> int:
    try:
        return int(request.query_params.get(name, default))
    except ValueError:
        raise InputError(f"{name} is a whole number") from None


def _static(request: Request) -> Response:
    file = _STATIC.get(request.path_params.get("name", "index.html"))
    return Response(file.read_bytes(), media_type=_TYPES[file.suffix]) if file else Response(status_code=404)


def _about(_request: Request) -> Response:
    return _json(
        {
            "trackers": list(TRACKERS),
            "exports": CATALOGUE,
            "palette": PALETTE,
            "folder": str(places.own_folder()),
            "suggestions": [{"name": path.name, "path": str(path)} for path in places.suggestions()],
        }
    )


def _state(request: Request) -> Response:
    return _json(request.app.state.desk.describe(request.query_params.get("work"), _number(request, "since", -1)))


def _frame(request: Request) -> Response:
    viewer = request.app.state.desk.current(request.path_params["work"]).viewer
    index = request.path_params["index"]
    frame = viewer.frame(viewer.within_reach(index) if _number(request, "scrubbing", 0) else index)
    headers = {"Frame": str(frame.index)}
    if width := _number(request, "width", 0):
        return Response(pictures.quick(frame, width), headers=headers, media_type="image/jpeg")
    viewer.expect_steps_back(frame.index)
    return Response(pictures.exact(frame), headers=headers, media_type="image/bmp")


def _first_frame(request: Request) -> Response:
    if opening := request.app.state.desk.opening:
        return Response(pictures.quick(opening.viewer.frame(0), 960), media_type="image/jpeg")
    return Response(status_code=204)


def _glimpse(request: Request) -> Response:
    seen = request.app.state.desk.current(request.path_params["work"]).tracking.glimpse
    return Response(pictures.glimpse(*seen), media_type="image/jpeg") if seen else Response(status_code=204)


def _download(request: Request) -> Response:
    export = request.app.state.desk.export
    if not export or export.id != request.path_params["export"] or export.status != "done" or not export.path.exists():
        return Response(status_code=404)
    if export.path.is_dir():
        disposition = f"attachment; filename*=utf-8''{quote(export.path.name)}.zip"
        return Response(export.zipped(), headers={"Content-Disposition": disposition}, media_type="application/zip")
    return FileResponse(export.path, filename=export.path.name)


async def _upload(request: Request) -> Response:
    name = Path(request.query_params.get("name", "").replace("\0", "")).name.strip(". ") or "video"
    if name.lower().endswith(".json"):
        raise InputError("a project finds its video by its own place, so paste its path instead")
    places.own_folder().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", dir=places.own_folder()) as scratch:
        upload = Path(scratch, name)
        try:
            with upload.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            await run_in_threadpool(open_video, upload)
        except ClientDisconnect:
            return Response(status_code=400)
        except InputError as error:
            raise InputError(str(error).replace(str(upload), name)) from None
        kept = await run_in_threadpool(places.keep_upload, upload, name)
    await run_in_threadpool(request.app.state.desk.open, str(kept))
    return _json({})


async def _command(request: Request) -> Response:
    if int(request.headers.get("content-length", _LONGEST_COMMAND)) >= _LONGEST_COMMAND:
        raise InputError("that command is too long")
    try:
        details = dict(await request.json())
        name, work = str(details.pop("do")), details.pop("work", "")
    except (ValueError, TypeError, KeyError):
        raise InputError("a command is a JSON object with the field 'do'") from None
    await run_in_threadpool(_obey, request.app.state.desk, work, name, details)
    return _json({})


def _obey(desk: Desk, identity: str, name: str, details: dict[str, Any]) -> None:
    if name in EDITS:
        work = desk.current(identity)
        work.edit(lambda plan: _call(EDITS[name], plan, work.video, **details))
        return
    commands: dict[str, Callable[..., Any]] = {
        "open": lambda path: desk.open(str(path)),
        "open_demo": lambda: desk.open(str(places.demo_clip())),
        "cancel_opening": lambda: setattr(desk, "opening", None),
        "undo": lambda: desk.current(identity).undo(),
        "redo": lambda: desk.current(identity).redo(),
        "stop": lambda: desk.current(identity).stop(),
        "resume": lambda: desk.current(identity).tracking.resume(),
        "export": lambda kind, suffix, targets, options, as_is: desk.start_export(
            desk.current(identity), kind=kind, suffix=suffix, targets=targets, options=options, as_is=as_is
        ),
        "cancel_export": lambda: desk.export.cancel() if desk.export else None,
    }
    _call(choose("command", name, commands), **details)


def _call(function: Callable[..., Any], /, *arguments: Any, **details: Any) -> Any:
    try:
        inspect.signature(function).bind(*arguments, **details)
    except TypeError as error:
        raise InputError(f"that command is malformed: {error}") from None
    return function(*arguments, **details)
