"""The layer under the SDK: check the request, get a reply, mend the reply."""

import datetime
import json
import os
from collections.abc import Iterable, Iterator

import httpx2

from toolcall_lab.client.live import Live
from toolcall_lab.diagnosis import Problem, diagnose, diagnose_responses
from toolcall_lab.errors import CourseError, NotRecorded, status_error
from toolcall_lab.language import _
from toolcall_lab.replay.misses import explain_miss
from toolcall_lab.replay.recordings import Exchange, Recordings
from toolcall_lab.replies.mending import mend_reply
from toolcall_lab.wire import CHAT, RESPONSES, Json, parse

REPLAY_URL = "http://replay.invalid/v1/"
MAX_REQUEST_BYTES = 20_000_000
_PROBLEMS_SHOWN = 5


class CourseTransport(httpx2.BaseTransport):
    """Replays if it has only recordings, is live if it has only a provider, and records if it has both."""

    def __init__(self, recordings: Recordings | None, live: Live | None) -> None:
        self._recordings = recordings
        self._live = live
        self.base_url = str(live.provider.base_url) if live else REPLAY_URL

    def close(self) -> None:
        if self._live:
            self._live.close()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = str(request.url)
        if not url.startswith(self.base_url):
            raise CourseError(_("This client is tied to the provider in .env. Edit .env, then connect() again."))
        endpoint = url.removeprefix(self.base_url).partition("?")[0]
        if len(request.read()) > MAX_REQUEST_BYTES:
            raise CourseError(_("The request is over 20 MB, so it was not sent."))
        body = parse(request.content)
        if endpoint in (CHAT, RESPONSES) and request.method == "POST":
            if problems := (diagnose if endpoint == CHAT else diagnose_responses)(body):
                raise _refusal(problems, request)
            reply = self._answer(request, endpoint, body)
            if endpoint == CHAT and isinstance(reply, dict):
                reply = mend_reply(reply, body)
        elif self._live:
            reply = self._live.ask(request, endpoint, body if isinstance(body, dict) else None)
        else:
            raise NotRecorded(_("Only chat.completions.create and responses.create can be replayed."))
        if isinstance(reply, dict):
            return httpx2.Response(200, headers={"content-type": "application/json"}, content=json.dumps(reply))
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=_Events(reply))

    def _answer(self, request: httpx2.Request, endpoint: str, body: Json) -> Json | Iterable[Json]:
        recordings, live = self._recordings, self._live
        found = recordings.find(endpoint, body) if recordings else None
        # While recording, lessons that ask the same thing must all get the one reply that is kept.
        if found and (not live or found.provenance["model"] == live.provider.model):
            return found.response
        if not live:
            assert recordings
            raise NotRecorded(explain_miss(endpoint, body, recordings))
        reply = live.ask(request, endpoint, body)
        if not recordings:
            return reply

        def keep(response: Json | list[Json]) -> None:
            provenance = {
                "model": live.provider.model,
                "server": live.server,
                "date": str(datetime.date.today()),
            }
            if note := os.environ.get("TOOLCALL_RECORDING_NOTE"):
                provenance["note"] = note
            recordings.add(Exchange(provenance, endpoint, live.without_key(body), response))

        def keep_when_finished(chunks: Iterator[Json]) -> Iterator[Json]:
            seen = []
            for chunk in chunks:
                seen.append(chunk)
                yield chunk
            keep(seen)

        if isinstance(reply, dict):
            keep(reply)
            return reply
        return keep_when_finished(reply)


class _Events(httpx2.SyncByteStream):
    def __init__(self, chunks: Iterable[Json]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            yield f"data: {json.dumps(chunk)}\n\n".encode()
        yield b"data: [DONE]\n\n"

    def close(self) -> None:
        self._chunks = ()  # dropping a live stream's generator hangs up on the provider


def _refusal(problems: list[Problem], request: httpx2.Request) -> Exception:
    lines = [_("The request was not sent. This explanation is Tool Call Lab's own, not a provider's.")]
    lines += map(str, problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(_("diagnose(request) lists {count} more.").format(count=len(problems) - _PROBLEMS_SHOWN))
    first = problems[0]
    body = {"message": first.message, "type": "invalid_request_error", "param": first.param, "code": None}
    return status_error(400, "\n".join(lines), request, body)
