"""Starting the server, on this machine's loopback address only."""

import ctypes
import errno
import os
import platform
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from followspot.errors import InputError
from followspot.ui.guard import Guard
from followspot.ui.routes import make_app
from followspot.ui.state import ServerState

_HOST = "127.0.0.1"
# For glibc's mallopt. Every seek starts new threads, and with a heap for each, freed frames would never be used again.
# Whole pictures stay off the heap, where they would leave holes.
_HEAP_SETTINGS = {-8: 1, -3: 2**21, -1: 2**24}  # M_ARENA_MAX, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD


def serve(
    video: str | None, *, port: int, fps: float | None, opens_browser: bool, announce: Callable[[str], None]
) -> None:
    """Runs until Ctrl-C. Port 0 is any free one. `announce` gets the address once it can be used."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in _HEAP_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
    with _listen(port) as listener:
        state = ServerState()
        if video is not None:
            state.open(video, fps)
        guard = Guard(make_app(state))
        site = f"http://{_HOST}:{listener.getsockname()[1]}"
        config = uvicorn.Config(guard, log_level="error", ws="none", lifespan="on", timeout_graceful_shutdown=2)
        try:
            with suppress(KeyboardInterrupt):
                announce(f"{site}/{guard.token}/")
                if opens_browser:
                    threading.Thread(target=webbrowser.open, args=[f"{site}/{guard.ticket}"], daemon=True).start()
                uvicorn.Server(config).run([listener])
        finally:
            state.close()  # the app does so too, as SIGTERM never gets here


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {cause}; leave `port` out to take a free one") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
