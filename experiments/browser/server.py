"""The server: the page's files, and its questions and commands as JSON."""

import json
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from re import fullmatch
from socketserver import TCPServer
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

from pydantic import ValidationError

from teeter.envs.errors import AgentError, InputError
from teeter.envs.render.text import printable
from teeter.experiments.execution.deadlines import LONGEST_DEAF_WAIT

HOST = "127.0.0.1"
MAX_REQUEST = 16_384  # Bytes.
# On any port, which a tunnel may change. A site can make a name of its own lead here too.
_LOOPBACK = r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Json = dict[str, Any]


class Download(NamedTuple):
    name: str
    content: bytes


Handlers = Mapping[str, Callable[[Any], Json | Download]]


class Page(Protocol):
    @property
    def questions(self) -> Handlers:
        """Each is asked by GET, and is answered at once, on any thread."""

    @property
    def commands(self) -> Handlers:
        """Each is given by POST. They are run one at a time, on the thread that runs the server."""

    def work(self) -> bool:
        """Do a little of what needs no command, such as an agent's move. Says if there was any."""


class Server(ThreadingHTTPServer):
    """Use it in a `with` block. Port 0 takes any free port."""

    # A browser asks for all the page's files at once.
    request_queue_size = 64
    # On Windows, this would let two servers have one port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, port: int) -> None:
        try:
            super().__init__((HOST, port), _Request)
        except OSError as error:
            reason = "needs privileges" if isinstance(error, PermissionError) else "is in use"
            raise InputError(f"port {port} {reason}; choose another with --port") from None
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.page: Page
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def server_bind(self) -> None:
        """`HTTPServer` would look up the host's name, which can be slow without a network."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # As when a tab is closed.
            super().handle_error(request, client_address)

    def run(self, page: Page) -> None:
        """Serve the page until `stop`. Games and agents run on this thread."""
        self.page = page
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()
        try:
            while True:
                try:
                    job = self._jobs.get(timeout=0 if page.work() else LONGEST_DEAF_WAIT)
                except queue.Empty:
                    continue
                if job is None:
                    return
                job()
        finally:
            self.shutdown()

    def stop(self) -> None:
        self._jobs.put(None)

    def in_turn(self, command: Callable[[], Json | Download]) -> Json | Download:
        answer: Future[Json | Download] = Future()

        def job() -> None:
            try:
                answer.set_result(command())
            except Exception as error:
                answer.set_exception(error)

        self._jobs.put(job)
        return answer.result()


def report(error: Exception) -> str:
    """Print a fault in the terminal, and give its first line for the page."""
    story = "".join(traceback.format_exception(error))
    if isinstance(error, AgentError | InputError):
        story = str(error) if isinstance(error, AgentError) else f"teeter: {printable(str(error))}"
    print(story, file=sys.stderr)
    return printable(str(error).partition("\n")[0][:300]) or type(error).__name__


class _Request(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if is_foreign := self._is_foreign():
            self._refuse(HTTPStatus.FORBIDDEN, "Only this page may ask.")
        return not is_foreign

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        name, static = address.path[1:] or "index.html", files(__package__) / "static"
        kind = _TYPES.get(name.rpartition(".")[2])
        if question := self.server.page.questions.get(name):
            self._answer(partial(question, dict(parse_qsl(address.query))))
        elif kind and name in (file.name for file in static.iterdir()):
            self._send(HTTPStatus.OK, kind, (static / name).read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        command = self.server.page.commands.get(self.path[1:])
        length = self.headers.get("Content-Length", "")
        if not (fullmatch("[0-9]{1,9}", length) and int(length) <= MAX_REQUEST):
            self._refuse(HTTPStatus.BAD_REQUEST, f"A command has up to {MAX_REQUEST} bytes.")
            return
        body = self.rfile.read(int(length))
        if command is None:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such command.")
        else:
            self._answer(partial(self.server.in_turn, partial(command, body)))

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is kept for faults."""

    def _is_foreign(self) -> bool:
        """A browser lets any site send requests here, but says which site it is."""
        host = self.headers.get("Host", "")
        from_elsewhere = self.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return (
            not fullmatch(_LOOPBACK, host)
            or self.headers.get("Origin", f"http://{host}") != f"http://{host}"
            or (from_elsewhere and self.path != "/")  # A link may lead to the page.
        )

    def _answer(self, handler: Callable[[], Json | Download]) -> None:
        try:
            answer = handler()
        except ValidationError:
            self._refuse(HTTPStatus.BAD_REQUEST, "That request is malformed.")
        except InputError as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))
        except Exception as error:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"That went wrong: {report(error)}")
        else:
            if isinstance(answer, Download):
                saved = {"Content-Disposition": f'attachment; filename="{answer.name}"'}
                self._send(HTTPStatus.OK, "application/json", answer.content, saved)
            else:
                self._send(HTTPStatus.OK, "application/json", json.dumps(answer).encode())

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "text/plain", printable(reason).encode())

    def _send(
        self, status: HTTPStatus, kind: str, body: bytes, more: Mapping[str, str] | None = None
    ) -> None:
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in {**_HEADERS, **content, **(more or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
