"""Answering from the recordings, and handing what they lack to a local model if there is one."""

import httpx2

from toolcall_lab.client.transport import SOURCE, Reply, Source
from toolcall_lab.errors import NotRecorded
from toolcall_lab.language import _
from toolcall_lab.replay.files import Exchange
from toolcall_lab.replay.misses import explain_miss
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.wire import CHAT, RESPONSES, Json, clip

REPLAY_URL = "http://replay.invalid/v1/"


class Replayer:
    def __init__(self, recordings: Recordings, fallback: Source | None = None) -> None:
        self._recordings = recordings
        self._fallback = fallback

    def close(self) -> None:
        if self._fallback:
            self._fallback.close()

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Reply:
        if body is None or endpoint not in (CHAT, RESPONSES):
            raise NotRecorded(_("Only chat.completions.create and responses.create can be replayed."))
        if found := self._find(endpoint, body):
            if found.model != self._recordings.model:  # connect() has named that one
                print(_("This reply was recorded from {model}.").format(model=clip(found.model)))
            request.extensions[SOURCE] = "replay"
            return found.response
        if not self._fallback:
            raise NotRecorded(explain_miss(endpoint, body, self._recordings))
        request.extensions[SOURCE] = "local"
        return self._fallback.ask(request, endpoint, body)

    def _find(self, endpoint: str, body: Json) -> Exchange | None:
        """A request that names another model gets that model's reply, if one was recorded."""
        if body.get("model") != self._recordings.model:
            for found in self._recordings.answers(endpoint, body):
                if found.model == body.get("model"):
                    return found
        return next(self._recordings.answers(endpoint, body), None)
