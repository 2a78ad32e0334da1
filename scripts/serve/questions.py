"""The class's questions, passed to llama.cpp within limits. It does the queueing and the batching."""

import asyncio
import json
from dataclasses import dataclass

import httpx2
from tornado.iostream import StreamClosedError
from tornado.web import RequestHandler

from toolcall_lab.settings.local import LocalServer
from toolcall_lab.wire import CHAT, Json, parse

SLOTS = 4  # requests in one of llama.cpp's batches; each takes 0.3 GB
MOST_WAITING = 32  # a whole class at once, which two cores still answer within the longest wait
LONGEST_WAIT = 240.0  # a browser may give up at 300 s, and would not say why
MAX_REQUEST_BYTES = 64_000
MAX_REPLY_TOKENS = 256
MAX_REPLY_BYTES = 1_000_000

_LENGTH_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# llama.cpp takes many more, some of which lift a limit or reach into another learner's slot.
_FIELDS = {
    *_LENGTH_FIELDS,
    *("model", "messages", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls"),
    *("stream", "stream_options", "response_format", "text", "stop", "store", "user", "verbose"),
    *("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty"),
}
_BUSY = "The class's model is busy. Wait a minute, then run the cell again."


@dataclass
class Room:
    model: LocalServer
    http: httpx2.AsyncClient
    waiting: int = 0


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status = status
        self.body = {"error": {"message": message, "code": code}}


def bounded(endpoint: str, content: bytes) -> Json:
    """The request as the model gets it, with a limit on the reply's length."""
    if len(content) > MAX_REQUEST_BYTES:
        raise Refusal(413, "too_large", "The class's model takes requests of up to 64 kB. Send less text.")
    request = parse(content, object_hook=_text_only)
    if not isinstance(request, dict):
        raise Refusal(400, "not_allowed", "The request must be one JSON object.")
    if others := sorted(request.keys() - _FIELDS):
        raise Refusal(400, "not_allowed", f"The class's model does not take: {', '.join(others)}. Leave that out.")
    asked = [request.pop(name, None) for name in _LENGTH_FIELDS]
    length = min([MAX_REPLY_TOKENS, *(value for value in asked if type(value) is int and value > 0)])
    return request | {"max_tokens" if endpoint == CHAT else "max_output_tokens": length}


def _text_only(part: Json) -> Json:
    """A model that can see would have llama.cpp fetch an image's address."""
    if part.get("type") in ("image_url", "input_image", "input_audio", "input_video", "input_file", "file"):
        raise Refusal(400, "not_allowed", "The class's model reads only text.")
    return part


class Questions(RequestHandler):
    def initialize(self, room: Room) -> None:
        self._room = room
        self._relaying: asyncio.Task[None] | None = None
        self._sent = 0

    async def post(self, endpoint: str) -> None:
        try:
            # A page from elsewhere cannot send this type without a permission that is never given.
            if not self.request.headers.get("Content-Type", "").startswith("application/json"):
                raise Refusal(400, "not_allowed", "The request must be sent as application/json.")
            await self._answer(endpoint, bounded(endpoint, self.request.body))
        except Refusal as refusal:
            self.set_status(refusal.status)
            if self._sent:  # midway through a stream, an error is one more event
                self.write(f"\n\ndata: {json.dumps(refusal.body)}\n\n")
            else:
                self.write(refusal.body)
        except (asyncio.CancelledError, StreamClosedError):
            self.set_status(499, "The learner has gone")

    def on_connection_close(self) -> None:
        if self._relaying:
            self._relaying.cancel()  # which hangs up on llama.cpp, and so frees the slot

    async def _answer(self, endpoint: str, request: Json) -> None:
        room = self._room
        if room.waiting >= MOST_WAITING:
            raise Refusal(503, "busy", _BUSY)
        room.waiting += 1
        self._relaying = asyncio.create_task(self._relay(endpoint, request))
        try:
            await asyncio.wait_for(self._relaying, LONGEST_WAIT)
        except asyncio.TimeoutError:
            raise Refusal(503, "busy", _BUSY) from None
        except httpx2.HTTPError:
            raise Refusal(502, "model_stopped", "The class's model has stopped. Tell your teacher.") from None
        finally:
            room.waiting -= 1

    async def _relay(self, endpoint: str, request: Json) -> None:
        model = self._room.model
        headers = {"Authorization": f"Bearer {model.key}", "Content-Type": "application/json"}
        async with self._room.http.stream(
            "POST", model.url + endpoint, content=json.dumps(request), headers=headers
        ) as reply:
            kind = reply.headers.get("Content-Type", "application/json")
            self.set_status(reply.status_code)
            self.set_header("Content-Type", kind)
            self.set_header("Cache-Control", "no-store")
            held = b""
            async for data in reply.aiter_bytes():
                held += data
                if self._sent + len(held) > MAX_REPLY_BYTES:
                    raise Refusal(502, "too_large", "The reply is over 1 MB.")
                if "event-stream" in kind:
                    self._sent += len(held)
                    self.write(held)
                    held = b""
                    await self.flush()
            self.write(held)

    def on_finish(self) -> None:
        """A line for the teacher, who sees how long the class waits and never what it asks."""
        seconds, status = self.request.request_time(), self.get_status()
        outcome = {200: "Answered", 499: "A learner left", 503: "Said busy"}.get(status, f"Failed ({status})")
        print(f"{outcome} after {seconds:.0f} s. Still waiting: {self._room.waiting}.", flush=True)
