"""Errors that a notebook shows as a few lines: the learner's own line, then the explanation."""

import sys
import traceback
from functools import partial
from typing import TypeVar

import httpx2
import openai

from toolcall_lab.language import _
from toolcall_lab.wire import Json

Error = TypeVar("Error", bound=BaseException)

_LIBRARIES = sys.stdlib_module_names | {"openai", "httpx2", "httpcore2", "toolcall_lab"}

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


def stopped(name: str) -> KeyboardInterrupt:
    """What the stop button raises during a request."""
    return brief(KeyboardInterrupt(_("Stopped waiting for {name}, and hung up.").format(name=name)))


def status_error(status: int, message: str, request: httpx2.Request, body: Json) -> openai.APIStatusError:
    """The error that the SDK raises for this status, with our explanation as its text."""
    kind = _STATUS_ERRORS.get(status, openai.InternalServerError if status >= 500 else openai.APIStatusError)
    response = httpx2.Response(status, json={"error": body}, request=request)
    return brief(kind(message, response=response, body=body))


def _short_traceback(error: BaseException) -> list[str]:
    frames = traceback.StackSummary.extract(
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES
    )
    own = [frame for frame in frames if frame.line]
    where = [f"----> {frame.lineno} {frame.line}" for frame in own[-1:]]
    return [*where, f"{type(error).__name__}: {error}"]
