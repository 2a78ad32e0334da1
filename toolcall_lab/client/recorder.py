"""Asking the provider what it has not answered before, and storing the reply. Recording only ever adds."""

import datetime
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

import httpx2

from toolcall_lab.client.live import Live
from toolcall_lab.client.transport import SOURCE, Reply
from toolcall_lab.errors import RecordingError
from toolcall_lab.language import _
from toolcall_lab.replay import files
from toolcall_lab.replay.files import Exchange
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.replies.streams import is_whole
from toolcall_lab.settings.course import RECORDINGS
from toolcall_lab.wire import CHAT, RESPONSES, Json, as_dict, as_list, clip

# Set by scripts.record: a folder that holds the replies which a lesson is to reuse, and one for all that it gets.
REUSE_FROM = "TOOLCALL_RECORDING_REUSE"
COLLECT_IN = "TOOLCALL_RECORDING_COLLECT"


class Recorder:
    def __init__(self, live: Live, course: Path) -> None:
        self._live = live
        self._for_a_lesson = COLLECT_IN in os.environ
        self._folder = Path(os.environ[COLLECT_IN]) if self._for_a_lesson else course / RECORDINGS
        self._known = (
            Recordings(self._folder, Path(os.environ[REUSE_FROM])) if self._for_a_lesson else Recordings.of_the_course()
        )
        # A digest, since a provider's own fields may hold a secret.
        digest = hashlib.sha256(json.dumps(live.provider.extra_body, sort_keys=True).encode()).hexdigest()
        self._extra_body = digest[:16] if live.provider.extra_body else None

    def close(self) -> None:
        self._live.close()

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Reply:
        if body is None or endpoint not in (CHAT, RESPONSES):
            return self._live.ask(request, endpoint, body)
        stored = self._live.without_key(body)
        for found in self._known.answers(endpoint, stored):
            if self._for_a_lesson:
                files.add(self._folder, found)
            elif (found.model, found.provenance.get("extra_body")) != (stored.get("model"), self._extra_body):
                continue
            request.extensions[SOURCE] = "replay"
            return found.response
        files.check_writable(self._folder)  # before anything is paid for
        reply = self._live.ask(request, endpoint, body)
        if not isinstance(reply, dict):
            return self._keep_stream(endpoint, stored, reply)
        self._keep(endpoint, stored, reply)
        return reply

    def _keep_stream(self, endpoint: str, request: Json, chunks: Iterator[Json]) -> Iterator[Json]:
        """A loop may break at the chunk that ends the reply, so the stream is stored before that is handed over."""
        passed_on, ending = [], []
        for chunk in chunks:
            if _ends_the_reply(chunk):
                ending = [chunk, *chunks]
                break
            passed_on.append(chunk)
            yield chunk
        if is_whole(endpoint, whole := passed_on + ending):
            self._keep(endpoint, request, whole)
        else:
            print(_("This reply was not stored. {reason}").format(reason=_("The stream stopped before its end.")))
        yield from ending

    def _keep(self, endpoint: str, request: Json, response: Json | list[Json]) -> None:
        provenance = {
            "model": str(request.get("model")),
            "server": self._live.server,
            "date": str(datetime.date.today()),
            "extra_body": self._extra_body,
            "note": os.environ.get("TOOLCALL_RECORDING_NOTE"),
        }
        exchange = Exchange({name: value for name, value in provenance.items() if value}, endpoint, request, response)
        try:
            files.add(self._folder, exchange)
        except RecordingError as error:  # the reply is paid for, so it is still handed over
            print(_("This reply was not stored. {reason}").format(reason=error))
            return
        if exchange.model != self._known.model and any(old.lesson for old in self._known.answers(endpoint, request)):
            line = _('Stored. A lesson makes this request too, so replay gives this reply only for model="{model}".')
            print(line.format(model=clip(exchange.model)))
        self._known.remember(exchange)


def _ends_the_reply(chunk: Json) -> bool:
    finished = any(as_dict(choice).get("finish_reason") for choice in as_list(chunk.get("choices")))
    return finished or is_whole(RESPONSES, [chunk])
