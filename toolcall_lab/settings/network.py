"""The one way that the course reaches a server: within a time and a size, and ready to hang up."""

import ipaddress
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2

from toolcall_lab.language import _

if TYPE_CHECKING:
    import ssl

Result = TypeVar("Result")

HAS_THREADS = sys.platform != "emscripten"
_TICK = 0.2


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def http_client(url: httpx2.URL) -> httpx2.Client:
    """A client that honours proxy variables, except for a server on this computer."""
    if not HAS_THREADS:  # a browser does the connecting itself
        return httpx2.Client()
    # No connection is kept for later, so each request opens a socket of its own, which a Call can shut.
    limits = httpx2.Limits(max_keepalive_connections=0)
    trust_env = not is_loopback(url.host)
    return httpx2.Client(trust_env=trust_env, verify=_certificates(trust_env), limits=limits)


@cache
def _certificates(trust_env: bool) -> "ssl.SSLContext":
    """Loaded once, since that takes 40 ms."""
    return httpx2.create_ssl_context(trust_env=trust_env)


class Call:
    """One request, which may keep its caller waiting for so many seconds in all.

    A socket's own timeout starts again with every byte, and on Windows the stop button does not wake a socket.
    So a thread does the waiting, while the caller watches the clock.
    """

    def __init__(self, seconds: float, on_wait: Callable[[float], None] = lambda waited: None) -> None:
        self.seconds = seconds
        self.waited = 0.0
        self._on_wait = on_wait
        self._sockets: list[socket.socket] = []
        self._response: httpx2.Response | None = None
        self._over = False

    def send(self, client: httpx2.Client, request: httpx2.Request) -> httpx2.Response:
        request.extensions["trace"] = self._note_socket
        if not HAS_THREADS:  # a browser counts all the time until the reply begins as connecting
            request.extensions["timeout"] = httpx2.Timeout(self.seconds).as_dict()
        self._response = self._within_time(lambda: client.send(request, stream=True))
        return self._response

    def read(self, response: httpx2.Response, megabytes: int) -> Iterator[bytes]:
        pieces, size = response.iter_bytes(), 0
        while (piece := self._within_time(lambda: next(pieces, None))) is not None:
            size += len(piece)
            if size > megabytes * 1_000_000:
                raise httpx2.DecodingError(_("the reply is over {size} MB").format(size=megabytes))
            yield piece

    def close(self) -> None:
        """Hang up, which tells a server to stop writing its reply."""
        self._over = True
        for opened in self._sockets:
            with suppress(OSError):
                socket.socket.shutdown(opened, socket.SHUT_RDWR)  # not SSLSocket's own, which first drops its TLS
        if self._response:
            self._response.close()

    def _note_socket(self, _event: str, info: dict[str, Any]) -> None:
        if hasattr(stream := info.get("return_value"), "get_extra_info"):
            self._sockets.append(stream.get_extra_info("socket"))  # type: ignore[union-attr]
            if self._over:  # given up while it was connecting: the request must not go out now
                self.close()

    def _within_time(self, step: Callable[[], Result]) -> Result:
        outcome: Future[Result] = Future()

        def run() -> None:
            try:
                outcome.set_result(step())
            except BaseException as error:
                outcome.set_exception(error)

        if self.waited >= self.seconds:
            raise httpx2.ReadTimeout("")
        began = time.monotonic() - self.waited
        self._on_wait(self.waited)
        if HAS_THREADS:
            threading.Thread(target=run, daemon=True).start()
        else:
            run()
        while not outcome.done() and not wait([outcome], min(_TICK, self.seconds - self.waited)).done:
            self.waited = time.monotonic() - began
            if self.waited >= self.seconds:
                raise httpx2.ReadTimeout("")
            self._on_wait(self.waited)
        self.waited = time.monotonic() - began
        if self.waited >= self.seconds and outcome.exception():
            raise httpx2.ReadTimeout("")
        return outcome.result()
