"""The recordings folder: one JSON file for each question, holding every exchange that opens with it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toolcall_lab.errors import RecordingError
from toolcall_lab.language import _
from toolcall_lab.replay.matching import key_of, question_of
from toolcall_lab.wire import CHAT, RESPONSES, Json, as_list, is_reply

FORMAT = 1
MAX_FILE_BYTES = 50_000_000


@dataclass
class Exchange:
    """A request and what the server sent for it: one reply, or a stream's chunks in a list."""

    provenance: Json
    endpoint: str
    request: Json
    response: Json | list[Json]

    @cached_property
    def key(self) -> str:
        return key_of(self.endpoint, self.request)


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._by_question: dict[str, list[Exchange]] = {}
        for path in sorted(folder.glob("[!.]*.json")):
            for exchange in _read(path):
                self._by_question.setdefault(question_of(exchange.request), []).append(exchange)

    def __iter__(self) -> Iterator[Exchange]:
        for exchanges in self._by_question.values():
            yield from exchanges

    @property
    def questions(self) -> list[str]:
        return list(self._by_question)

    def about(self, question: str) -> list[Exchange]:
        return self._by_question.get(question, [])

    def find(self, endpoint: str, request: Json) -> Exchange | None:
        key = key_of(endpoint, request)
        return next((found for found in self.about(question_of(request)) if found.key == key), None)

    def add(self, exchange: Exchange) -> None:
        """Store an exchange, in place of any earlier one for the same request."""
        question = question_of(exchange.request)
        path = self.folder / file_name(question)
        # Read again, since another notebook may have recorded into this file since.
        kept = [old for old in (_read(path) if path.exists() else []) if old.key != exchange.key]
        _write(path, [*kept, exchange])
        self._by_question[question] = [
            exchange,
            *(old for old in self.about(question) if old.key != exchange.key),
        ]


def file_name(question: str) -> str:
    """ASCII only, so that it opens under any locale and from any archive."""
    words = "-".join(re.findall("[a-z0-9]+", question.lower()))[:48].strip("-") or "question"
    return f"{words}-{hashlib.sha256(question.encode(errors='replace')).hexdigest()[:8]}.json"


def _read(path: Path) -> list[Exchange]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("over 50 MB")
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise RecordingError(
                _("{path} is in format {found}, and this Tool Call Lab reads format {known}. Upgrade it.").format(
                    path=path, found=repr(stored["format"]), known=FORMAT
                )
            )
        return [_checked(Exchange(**fields)) for fields in stored["exchanges"]]
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise RecordingError(
            _(
                "The recording {path} is damaged ({reason}). Restore it with git, "
                "or delete it and run toolcall-lab start again."
            ).format(path=path, reason=f"{type(error).__name__}: {error}")
        ) from None


def _checked(exchange: Exchange) -> Exchange:
    if not all(isinstance(exchange.provenance[name], str) for name in ("model", "server", "date")):
        raise ValueError("provenance")
    if exchange.endpoint not in (CHAT, RESPONSES) or not isinstance(exchange.request, dict):
        raise ValueError("request")
    if exchange.request.get("stream"):
        whole = bool(as_list(exchange.response)) and all(isinstance(chunk, dict) for chunk in exchange.response)
    else:
        whole = is_reply(exchange.endpoint, exchange.response)
    if not whole:
        raise ValueError("response")
    return exchange


def _write(path: Path, exchanges: list[Exchange]) -> None:
    fields = [{name: getattr(exchange, name) for name in Exchange.__annotations__} for exchange in exchanges]
    text = json.dumps({"format": FORMAT, "exchanges": fields}, ensure_ascii=False, indent=1) + "\n"
    unfinished = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(text.encode(errors="backslashreplace"))
        unfinished.replace(path)
    except OSError as error:
        raise RecordingError(_("{path} cannot be written: {reason}").format(path=path, reason=error.strerror)) from None
