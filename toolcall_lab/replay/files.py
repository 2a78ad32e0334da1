"""A file of recordings, in format 1: reading it, and writing it whole or not at all."""

import datetime
import json
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from toolcall_lab.errors import RecordingError
from toolcall_lab.language import _
from toolcall_lab.replay.matching import key_of, question_of
from toolcall_lab.settings.course import write_whole
from toolcall_lab.wire import CHAT, RESPONSES, Json, as_list, is_reply

FORMAT = 1
MAX_FILE_BYTES = 50_000_000
_STORED = ("provenance", "endpoint", "request", "response")


@dataclass
class Exchange:
    """A request and what the server sent for it: one reply, or a stream's chunks in a list."""

    provenance: Json
    endpoint: str
    request: Json
    response: Json | list[Json]
    lesson: str = ""  # these two come from the file that holds it
    saved: str = ""

    @cached_property
    def key(self) -> str:
        return key_of(self.endpoint, self.request)

    @property
    def model(self) -> str:
        return str(self.provenance["model"])


def read(path: Path) -> list[Exchange]:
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
        labels: Json = {name: str(stored.get(name) or "") for name in ("lesson", "saved")}
        return [_checked(Exchange(**fields, **labels)) for fields in stored["exchanges"]]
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


def add(folder: Path, exchange: Exchange) -> None:
    """Store an exchange in a new file. No file is shared, so any number of kernels can record at once."""
    # ASCII only, so that it opens under any locale and from any archive.
    words = "-".join(re.findall("[a-z0-9]+", question_of(exchange.request)))[:48].strip("-") or "question"
    saved = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="microseconds")
    write(folder / f"{words}-{uuid.uuid4().hex[:12]}.json", [exchange], saved=saved)


def write(path: Path, exchanges: Iterable[Exchange], **labels: str) -> None:
    fields = [{name: getattr(exchange, name) for name in _STORED} for exchange in exchanges]
    stored = {"format": FORMAT, **labels, "exchanges": fields}
    layouts: list[dict[str, Any]] = [{"indent": 1}, {"separators": (",", ":")}]
    for layout in layouts:
        data = (json.dumps(stored, ensure_ascii=False, **layout) + "\n").encode(errors="backslashreplace")
        if len(data) <= MAX_FILE_BYTES:
            return _write_bytes(path, data)
    raise RecordingError(_("{path} cannot be written: {reason}").format(path=path, reason=_("it would be over 50 MB")))


def check_writable(folder: Path) -> None:
    trial = folder / f".{uuid.uuid4().hex}.tmp"
    _write_bytes(trial, b"\n")
    trial.unlink()


def _write_bytes(path: Path, data: bytes) -> None:
    try:
        write_whole(path, data)
    except OSError as error:
        message = _("{path} cannot be written: {reason}").format(path=path.parent, reason=error.strerror)
        raise RecordingError(message) from None
