"""Lets in only the page itself: not other users of this machine, and not other sites open in the browser."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, so that an SSH tunnel works
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is the first part of every path. A cookie would be sent to every other server on this machine too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(18)
        # Other users can read a browser's command line, so the browser is started with a ticket that works once.
        self.ticket: str | None = secrets.token_urlsafe(18)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        else:
            answer = self._intercept(Headers(scope=scope), scope["path"]) or self._app
            await answer({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)

    def _intercept(self, headers: Headers, path: str) -> Response | None:
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("followspot answers only its own page, at 127.0.0.1.", 403)
        first, slash, _ = path[1:].partition("/")
        if _same(first, self.token):
            return None if slash else RedirectResponse(f"/{self.token}/")
        if self.ticket and _same(first, self.ticket):
            self.ticket = None
            return RedirectResponse(f"/{self.token}/")
        return PlainTextResponse("Open the whole address that `followspot ui` printed. It is new on each start.", 403)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
