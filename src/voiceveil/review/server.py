"""The server. It listens on this machine alone, and answers only its own page, which has the token in its address."""

import secrets
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from voiceveil.errors import UsageError, VoiceveilError, cause_of
from voiceveil.jobs.delivery import locked
from voiceveil.review.desk import Conflict, Desk
from voiceveil.review.routes import Reply, Routes, as_json
from voiceveil.vault import DROPPED, REVIEW, Vault

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    allow_reuse_address, request_queue_size = False, 64

    def __init__(self, routes: Routes) -> None:
        super().__init__((_HOST, 0), _Handler)
        self.routes, self.token, self.ticket = routes, secrets.token_urlsafe(24), ""
        self.host = f"{_HOST}:{self.server_address[1]}"
        self.address = f"http://{self.host}/{self.token}/"

    def server_bind(self) -> None:
        """Without looking up a name for the address."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser may hang up at any time, and a traceback could quote what was said."""

    def one_time_address(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self.ticket = secrets.token_urlsafe(24)
        return f"http://{self.host}/{self.ticket}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def log_message(self, format: str, *args: Any) -> None:
        """Addresses hold the token."""

    def _send(self, status: HTTPStatus, reply: Reply, **more: str) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | more | {"Content-Type": reply[0], "Content-Length": str(len(reply[1]))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply[1])

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        self._send(status, as_json({"error": cause}))

    def _is_own(self) -> bool:
        """Another host name may have been pointed at this machine, and another origin's page may ask."""
        host, get = self.server.host, self.headers.get
        opened = get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        return self.headers.get_all("Host") == [host] and get("Origin", f"http://{host}") == f"http://{host}" and opened

    def _answer(self) -> None:
        server, address = self.server, urlsplit(self.path)
        token, slash, path = address.path.removeprefix("/").partition("/")
        valid, first = (
            bool(own) and secrets.compare_digest(token.encode(), own.encode()) for own in (server.token, server.ticket)
        )
        if not self._is_own() or not (valid or first):
            return self._refuse(HTTPStatus.FORBIDDEN, "open the address that voiceveil review has printed")
        if first or not slash:
            server.ticket = "" if first else server.ticket
            return self._send(HTTPStatus.SEE_OTHER, as_json({}), Location=server.address)
        try:
            query = dict(parse_qsl(address.query))
            if self.command == "GET":
                reply = server.routes.get(path, query)
            else:
                reply = server.routes.post(path, query, self.rfile, int(self.headers["Content-Length"]))  # type: ignore[arg-type]
        except (VoiceveilError, OSError) as error:
            return self._refuse(
                HTTPStatus.CONFLICT if isinstance(error, Conflict) else HTTPStatus.BAD_REQUEST, cause_of(error)
            )
        except Exception as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"the request cannot be carried out ({type(error).__name__})")
        return (
            self._send(HTTPStatus.OK, reply) if reply else self._refuse(HTTPStatus.NOT_FOUND, "there is no such thing")
        )

    do_GET = do_POST = _answer


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    """In a thread of its own."""
    vault = Vault.open(folder := folder.resolve())
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / REVIEW))
        except UsageError:
            raise UsageError(f"{folder} is under review already; use that page, or stop it") from None
        for draft in folder.glob(f"{DROPPED}/.*.partial"):  # of a server that was killed
            draft.unlink()
        routes = stack.enter_context(closing(Routes(Desk(vault, folder))))
        server = stack.enter_context(Server(routes))
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        stack.callback(server.shutdown)
        yield server


def serve(folder: Path, browser: bool, ready: Callable[[str], None]) -> None:
    with serving(folder) as server:
        ready(server.address)
        if browser:
            with suppress(webbrowser.Error):
                webbrowser.open(server.one_time_address())
        while not threading.Event().wait(1):  # a wait without end would not notice Ctrl-C on Windows
            pass
