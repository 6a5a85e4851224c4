"""An HTTP server for a site that may change while it is open. It knows nothing of Sphinx."""

import asyncio
import errno
import ipaddress
import mimetypes
import re
import socket
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from docbuild.errors import DocbuildError
from docbuild.templating import TEMPLATES

_OWN = "/__docbuild__"
# Python's own table comes first, since Windows' registry may call a script or a stylesheet plain text.
_TYPES = mimetypes.MimeTypes()
_TYPES.add_type("text/markdown", ".md")
_NO_CACHE = {"Cache-Control": "no-store"}
_MISSING = (TEMPLATES / "preview/missing.html").read_bytes()


@dataclass(frozen=True)
class View:
    """The site at one moment."""

    read: Callable[[str], bytes | None]
    assets: int = 0  #: Differs when a style sheet, script or image does.
    error: str = ""
    warnings: tuple[str, ...] = ()


class Server:
    """With `live`, pages get a script that reloads them when `show` changes what they hold."""

    def __init__(self, view: View, *, live: bool) -> None:
        self.view = view
        self.live = live
        self._generation = 0
        self._waiting: set[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = set()

    def show(self, view: View) -> None:
        self.view = view
        self._generation += 1
        for loop, event in list(self._waiting):
            loop.call_soon_threadsafe(event.set)

    @contextmanager
    def running(self, host: str, port: int) -> Iterator[str]:
        """Serve from another thread, and give the address."""
        with _listen(host, port) as listener:
            address, port = listener.getsockname()[:2]
            # On loopback, refusing other names keeps web pages from reaching the site through their own DNS.
            names = (
                [host, "localhost", "127.0.0.1", "[::1]"]
                if ipaddress.ip_address(address).is_loopback
                else ["*"]
            )
            routes = [Route(f"{_OWN}/wait", self._wait), Route("/{path:path}", self._file)]
            app = Starlette(
                routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=names)]
            )
            server = uvicorn.Server(
                uvicorn.Config(app, log_config=None, log_level="critical", lifespan="off")
            )
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            try:
                yield f"http://{f'[{host}]' if ':' in host else host}:{port}/"
            finally:
                server.should_exit = server.force_exit = True
                thread.join(2)

    def _file(self, request: Request) -> Response:
        view, path = self.view, _file_at(request.path_params["path"])
        if f"/{path}" == f"{_OWN}/live.js":
            return Response((TEMPLATES / "preview/live.js").read_bytes(), media_type="text/javascript")
        data, status = _read(view, path), 200
        if data is None and _read(view, f"{path}/index.html") is not None:
            query = f"?{request.url.query}" if request.url.query else ""
            return RedirectResponse(f"/{quote(path)}/{query}", headers=_NO_CACHE)
        mark = _mark(view, data)
        kind = _TYPES.guess_type(path)[0] or mimetypes.guess_type(path)[0] or "application/octet-stream"
        if data is None:
            data, status, kind = view.read("404.html") or _MISSING, 404, "text/html"
        if self.live and kind == "text/html" and not path.startswith(("_static/", "_downloads/")):
            script = f'<script src="{_OWN}/live.js" data-mark="{mark}"></script>'.encode()
            before, end, after = data.rpartition(b"</body>")
            data = before + script + end + after if end else data + script
        return Response(data, status, _NO_CACHE, kind)

    async def _wait(self, request: Request) -> Response:
        """Answer when the site is past the generation that the page knows."""
        waiter = asyncio.get_running_loop(), asyncio.Event()
        self._waiting.add(waiter)
        if request.query_params.get("after") == str(self._generation):
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter[1].wait(), 25)
        self._waiting.discard(waiter)
        generation, view = self._generation, self.view
        data = await run_in_threadpool(
            _read, view, _file_at(request.query_params.get("path", "").lstrip("/"))
        )
        state = {
            "generation": generation,
            "mark": _mark(view, data),
            "error": view.error,
            "warnings": view.warnings,
        }
        return JSONResponse(state, headers=_NO_CACHE)


def _file_at(path: str) -> str:
    return f"{path}index.html" if not path or path.endswith("/") else path


def _read(view: View, path: str) -> bytes | None:
    outside = re.search(r"[\x00-\x1f\\]", path) or {"", ".", ".."} & set(path.split("/"))
    return None if outside or len(path) > 1000 else view.read(path)


def _mark(view: View, data: bytes | None) -> str:
    return "missing" if data is None else f"{zlib.crc32(data):x}-{view.assets:x}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "Stop what uses it, or choose another with --port; 0 takes any free one."
            raise DocbuildError("port-taken", f"Port {port} on {host} is taken.", remedy) from None
        cause = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise DocbuildError("cannot-listen", cause, "Choose another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
