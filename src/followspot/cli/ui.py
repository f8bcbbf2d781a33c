"""`followspot ui`."""

from typing import Annotated

from typer import Option

from followspot.cli.shared import Fps, argument, option, say
from followspot.errors import InputError, require_extra


def ui(
    video: Annotated[
        str | None, argument("[VIDEO]", "A video, a folder of images, a project, camera:0 or a stream.")
    ] = None,
    port: Annotated[int, option("N", "[default: any free port]", min=0, max=65535, show_default=False)] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    fps: Fps = None,
) -> None:
    """Open a page to draw boxes, watch them track, fix them and export."""
    require_extra("ui", "starlette", "uvicorn")
    if fps is not None and video is None:
        raise InputError("--fps is for the clip that is named with it; name the clip too")
    from followspot.ui.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        say("The page is at this address. Work is saved as you go; Ctrl-C ends the server.")

    serve(video, port=port, fps=fps, opens_browser=not no_browser, announce=announce)
