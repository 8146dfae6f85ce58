"""HTTP for the explorer, for this machine's own browser alone."""

import asyncio
import json
import os
import re
import secrets
import socket
from _asyncio import Task as NativeTask
from collections.abc import Awaitable, Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..output.exports import as_json
from ..support.errors import ShapegrepError
from .fields import for_the_page
from .opened_files import MOST_FILE_BYTES
from .session import ACTIONS, Session
from .tabs import Superseded

HOST = "127.0.0.1"
# No question of the page comes near this size.
MOST_REQUEST_BYTES = 1 << 16
# These actions take more: a file, which Base64 makes a third larger, and the whole state of a page.
_MOST_BYTES_BY_ACTION = {"open": 3 * MOST_FILE_BYTES // 2, "keep": 1 << 20}
# A server that has not given its page after this many seconds is taken for dead.
_MOST_STARTING_SECONDS = 30
_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# The content security policy ends with the pages that may show this one in a frame.
_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors "
# Jupyter and VS Code show their notebooks from these origins.
_NOTEBOOKS = "http://127.0.0.1:* http://localhost:* vscode-webview: vscode-file:"
_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _UnloggedProtocol(H11Protocol):
    """HTTP without an access log, which would hold the token.

    Uvicorn's own `access_log=False` removes the handlers of a logger that the whole process
    shares, and so silences any other server in the host program.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.access_log = False


class Explorer(uvicorn.Server):
    """Listens from the moment it is made, so `url` may be opened before `serve_forever`."""

    def __init__(self, session: Session, port: int = 0, can_be_framed: bool = False) -> None:
        """If it `can_be_framed`, a notebook on this machine may show it, given the token."""
        policy = _POLICY + (_NOTEBOOKS if can_be_framed else "'none'")
        self._headers = _HEADERS | {"Content-Security-Policy": policy}
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise ShapegrepError(
                f"cannot listen on `port` {port}: choose another ({os.strerror(error.errno or 0)})"
            ) from None
        port = self._socket.getsockname()[1]
        self._port = port
        self._session = session
        self._token = secrets.token_urlsafe(24)
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self.url = f"http://{HOST}:{port}/?token={self._token}"
        self._files = {
            path.relative_to(_STATIC).as_posix(): path
            for path in _STATIC.rglob("*")
            if path.suffix in _TYPES
        }
        routes = [
            Route("/", lambda _: FileResponse(_STATIC / "index.html")),
            Route("/static/{name:path}", self._file),
            Route("/api/{action}", self._act, methods=["POST"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, self._guard)])
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                http=_UnloggedProtocol,
                lifespan="off",
                ws="none",
                proxy_headers=False,
            )
        )

    def serve_forever(self) -> None:
        """Answer requests in this thread, on an event loop of the server's own."""
        # Uvicorn's `run` gives `asyncio.run` an argument that it no longer takes once
        # nest_asyncio or PyCharm's debugger has replaced it. Neither replaces `Runner`.
        with self._socket, asyncio.Runner() as runner:
            runner.get_loop().set_task_factory(_native_task)
            runner.run(self.serve([self._socket]))

    def fetch_page(self) -> None:
        """Ask for the page as a browser would, from a thread other than the server's.

        Raises:
            OSError: The server has stopped, or is silent.
            HTTPException: The server's answer is not the page.
        """
        with closing(HTTPConnection(HOST, self._port, _MOST_STARTING_SECONDS)) as connection:
            connection.request("GET", "/", headers={"X-Token": self._token})
            response = connection.getresponse()
            response.read()
        if response.status != 200:
            raise HTTPException(f"{response.status} {response.reason}")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._session.cancel()
        await super().shutdown(sockets)

    async def _guard(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Refuse a request from another site, or one without the token."""
        host = request.headers.get("host")
        origin = request.headers.get("origin")
        token = request.headers.get("x-token") or request.query_params.get("token", "")
        is_code = request.scope["path"].startswith("/static/")  # The page's code is no secret.
        response: Response
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            response = PlainTextResponse("The explorer answers only its own page.", 403)
        elif not (is_code or secrets.compare_digest(token.encode(), self._token.encode())):
            response = PlainTextResponse("Open the whole address that shapegrep printed.", 403)
        else:
            response = await proceed(request)
        response.headers.update(self._headers)
        return response

    def _file(self, request: Request) -> Response:
        path = self._files.get(request.path_params["name"])
        return FileResponse(path, media_type=_TYPES[path.suffix]) if path else Response(None, 404)

    async def _act(self, request: Request) -> Response:
        action = request.path_params["action"]
        if action not in ACTIONS:
            return _refusal("there is no such action", 404)
        most_bytes = _MOST_BYTES_BY_ACTION.get(action, MOST_REQUEST_BYTES)
        body = bytearray()
        try:
            async for part in request.stream():
                body += part
                if len(body) > most_bytes:
                    return _refusal("the request is too large: use fewer points or rules", 413)
            fields = json.loads(body)
        except (ValueError, RecursionError, ClientDisconnect):
            fields = None
        if not isinstance(fields, dict):
            return _refusal("the request must be a JSON object", 400)
        try:
            answer = await run_in_threadpool(getattr(self._session, action), fields)
        except ShapegrepError as error:
            return _refusal(str(error), 400)
        except Superseded:
            return JSONResponse({"superseded": True})
        return Response(as_json(answer), media_type="application/json")


def _native_task(
    loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any
) -> NativeTask[Any]:
    """A task of Python's own class, even if nest_asyncio has replaced `asyncio.Task`.

    From Python 3.14, `asyncio.current_task` does not see the replacement's tasks, and Starlette
    then fails on every request.
    """
    return NativeTask(coroutine, loop=loop, **options)


def _refusal(message: str, status: int) -> Response:
    """An error, which the page shows beside the first field that the message names."""
    named = re.search(r"`(\w+)", message)
    fields = {"error": for_the_page(message), "field": named[1] if named else None}
    return Response(json.dumps(fields), status, media_type="application/json")
