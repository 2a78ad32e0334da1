"""Asking the local model, or the class's, for what was not recorded."""

import time
from collections.abc import Callable

import httpx2

from toolcall_lab.client.live import Live, OwnServer
from toolcall_lab.client.transport import Reply
from toolcall_lab.client.waiting import WaitingLine
from toolcall_lab.errors import stopped
from toolcall_lab.language import _
from toolcall_lab.replies.failures import Failure
from toolcall_lab.settings import Provider
from toolcall_lab.settings.local import CONTEXT_TOKENS, LocalModelError, LocalServer
from toolcall_lab.wire import Json, clip

TIMEOUT = 600.0  # a slow laptop needs minutes to read a conversation that fills the context

FindServer = Callable[[], LocalServer | None]


class Fallback:
    """The server is looked for at each request, so a kernel outlives one server and goes on with the next."""

    def __init__(self, find: FindServer, in_class: bool = False) -> None:
        self._find = find
        self._in_class = in_class
        self._lives: dict[LocalServer, Live] = {}

    def close(self) -> None:
        for live in self._lives.values():
            live.close()

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Reply:
        server = self._find()
        if server is None:
            raise LocalModelError(
                _("No reply was recorded for this request, and no local model is running.") + _start()
            )
        name = clip(server.name)
        if self._in_class:
            line = _("Not recorded, so {model} on the teacher's computer answers.")
        else:
            line = _("Not recorded, so {model} on this computer answers.")
        print(line.format(model=name), flush=True)
        if not self._in_class:
            wait_until_loaded(server)
        if server not in self._lives:
            provider = Provider(httpx2.URL(server.url), server.key, server.name, {}, TIMEOUT)
            self._lives[server] = Live(provider, OwnServer(name, self._advise))
        return self._lives[server].ask(request, endpoint, body)

    def _advise(self, failure: Failure) -> str:
        if failure.code == "busy":
            return _("The class's model is busy. Wait a minute, then run the cell again.")
        if failure.code == "too_large" or "context size" in failure.words.lower():
            return _(
                "The conversation is too long for this model, which is given {tokens} tokens, tools included. "
                "Start a new list of messages, or shorten the longest one."
            ).format(tokens=CONTEXT_TOKENS)
        if failure.kind == "timeout":
            return _("The model is short of processor time. Try again when the computer is less busy.")
        if failure.kind == "connection" or failure.code == "model_stopped":
            if self._in_class:
                return _("Check the Wi-Fi, and ask your teacher whether the class's server is still running.")
            return _("The local model has stopped.") + _start()
        return ""


def wait_until_loaded(server: LocalServer) -> None:
    line, began = WaitingLine(_("the model to load")), time.monotonic()
    try:
        while server.state() == "loading":
            line.update(time.monotonic() - began)
            time.sleep(0.1)
    except KeyboardInterrupt:
        raise stopped(clip(server.name)) from None
    finally:
        line.clear()


def _start() -> str:
    return "\n" + _("Run toolcall-lab start --local and leave it running. If you have, look for an error there.")
