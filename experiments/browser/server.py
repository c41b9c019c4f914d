"""The server, and the queue through which its threads hand clicks to the one that plays."""

import io
import queue
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any, NamedTuple, Self

import viser

from teeter.envs.errors import AgentError, InputError
from teeter.envs.render.text import printable
from teeter.experiments.browser.board import paragraph
from teeter.experiments.browser.origin import own_origin_only
from teeter.experiments.execution.deadlines import LONGEST_DEAF_WAIT

HOST = "127.0.0.1"
_PANEL_WIDTH = 400  # Pixels.

Job = Callable[[], object]


class Click(NamedTuple):
    event: Any
    value: Any  # Of the widget, if it has one.


class _Private(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Any page could ask for this, and it would open a tunnel from the internet."""


class Server:
    """Use it in a `with` block. Port 0 takes any free port."""

    def __init__(self, port: int, title: str) -> None:
        _check_free(port)
        with redirect_stdout(io.StringIO()), own_origin_only():  # It prints a banner.
            self.viser = _Private(HOST, port, title, verbose=False)
        self.url = f"http://{HOST}:{self.viser.get_port()}"
        self.viser.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        self.viser.gui.main_panel.dock_right()
        self.viser.gui.main_panel.set_width(_PANEL_WIDTH)
        self._jobs: queue.SimpleQueue[tuple[int | None, Job | None]] = queue.SimpleQueue()
        self._moment = 0
        self._notice = self.viser.gui.add_html("")
        self.stopping = False
        self.fault: Exception | None = None  # The latest.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with redirect_stdout(io.StringIO()):
            self.viser.stop()

    def handler(self, react: Callable[[Click], object], lasting: bool = False) -> Any:
        """A callback for viser. Unless it is `lasting`, it does nothing after `move_on`."""

        async def enqueue(event: Any) -> None:  # Being a coroutine, it keeps the clicks in order.
            value = getattr(event.target, "value", None)  # By the time it is read, it may differ.
            click = Click(event, value)
            self._jobs.put((None if lasting else self._moment, lambda: react(click)))

        return enqueue

    def move_on(self) -> None:
        """Forget the clicks so far, which were meant for what is no longer on show."""
        self._moment += 1
        self._notice.content = ""

    def soon(self, job: Job) -> None:
        self._jobs.put((None, job))

    def run(self) -> None:
        """React to clicks until `stop`."""
        while not self.stopping:
            try:
                moment, job = self._jobs.get(timeout=LONGEST_DEAF_WAIT)
            except queue.Empty:
                continue
            if job is not None and moment in (None, self._moment):
                self._attempt(job)

    def _attempt(self, job: Job) -> None:
        """A fault, such as an agent's, is shown, and the game can still be saved."""
        try:
            job()
        except Exception as error:
            self.fault = error
            story = str(error) if isinstance(error, AgentError) else traceback.format_exc()
            print(
                f"teeter: {printable(str(error))}" if isinstance(error, InputError) else story,
                file=sys.stderr,
            )
            headline = str(error).partition("\n")[0]
            self._notice.content = paragraph(f"That went wrong: {headline}")

    def stop(self) -> None:
        self.stopping = True
        self._jobs.put((None, None))


def _check_free(port: int) -> None:
    """Viser would take the next port without a word."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        reason = "is in use" if not isinstance(error, PermissionError) else "needs privileges"
        raise InputError(f"port {port} {reason}; choose another with --port") from None
