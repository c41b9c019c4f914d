"""Keeps other sites out. A browser lets any page open a websocket, but says which page asks."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import websockets.asyncio.server
from websockets.http11 import Request

# On any port, which a tunnel may change. A site can make a name of its own lead here too.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


@contextmanager
def own_origin_only() -> Iterator[None]:
    """A server that viser starts in this block refuses other origins. It has no setting for it."""
    serve = websockets.asyncio.server.serve

    def guarded(*args: Any, process_request: Callable[..., Any], **kwargs: Any) -> Any:
        def checked(connection: Any, request: Request) -> Any:
            if _is_foreign(request):
                return connection.respond(HTTPStatus.FORBIDDEN, "Only this page may connect.\n")
            return process_request(connection, request)

        return serve(*args, process_request=checked, **kwargs)

    with patch.object(websockets.asyncio.server, "serve", guarded):
        yield


def _is_foreign(request: Request) -> bool:
    """What names no origin is not a page's script."""
    own = [f"http://{h}" for h in request.headers.get_all("Host") if _LOOPBACK.fullmatch(h)]
    return any(origin not in own for origin in request.headers.get_all("Origin"))
