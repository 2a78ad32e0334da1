"""Errors that a notebook shows as a few lines: the learner's own line, then the explanation."""

import traceback
from functools import partial
from pathlib import Path
from typing import TypeVar

import httpx2
import openai

from toolcall_lab.wire import Json

Error = TypeVar("Error", bound=BaseException)

_LIBRARIES = tuple(str(Path(file).parent) for file in (openai.__file__, httpx2.__file__, __file__))

_STATUS_ERRORS: dict[int, type[openai.APIStatusError]] = {
    400: openai.BadRequestError,
    401: openai.AuthenticationError,
    403: openai.PermissionDeniedError,
    404: openai.NotFoundError,
    422: openai.UnprocessableEntityError,
    429: openai.RateLimitError,
}


class CourseError(openai.OpenAIError):
    """Derived from OpenAIError because the SDK wraps or retries anything else that a transport raises."""

    def _render_traceback_(self) -> list[str]:
        return _short_traceback(self)


class SettingsError(CourseError):
    """A setting cannot be used. The message names it, and never quotes a key."""


class RecordingError(CourseError):
    """A recording cannot be read or written. The message names the file."""


class NotRecorded(CourseError):
    """Replay has no reply for this request."""


def brief(error: Error) -> Error:
    """Give one of the SDK's own errors the short traceback, keeping its class."""
    vars(error)["_render_traceback_"] = partial(_short_traceback, error)
    return error


def status_error(status: int, message: str, request: httpx2.Request, body: Json) -> openai.APIStatusError:
    """The error that the SDK raises for this status, with our explanation as its text."""
    kind = _STATUS_ERRORS.get(status, openai.InternalServerError if status >= 500 else openai.APIStatusError)
    response = httpx2.Response(status, json={"error": body}, request=request)
    return brief(kind(message, response=response, body=body))


def _short_traceback(error: BaseException) -> list[str]:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.line and not frame.filename.startswith(_LIBRARIES)]
    where = [f"----> {frame.lineno} {frame.line}" for frame in own[-1:]]
    return [*where, f"{type(error).__name__}: {error}"]
