"""Running a learner's function so that it ends, asks no model and no weather service, and leaves evidence."""

import builtins
import contextlib
import inspect
import io
import linecache
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NoReturn

import openai

from toolcall_lab import open_meteo
from toolcall_lab.check.hints import Hint, cut
from toolcall_lab.check.samples import weather
from toolcall_lab.language import _

MOST_LINES = 20_000  # lines, not seconds, so that a slow laptop gets the same verdict


class Run:
    """One call of the learner's function, followed line by line."""

    def __init__(self, function: Callable[..., Any], *, most_lines: int = MOST_LINES, allow_eval: bool = False) -> None:
        self.function = function
        self.namespace: dict[str, Any] = getattr(inspect.unwrap(function), "__globals__", {})
        self.printed = io.StringIO()
        self.names: set[str] = set()  # the globals and attributes that the learner's code mentions
        self.watched: set[str] = set()  # the functions whose calls are kept
        self.seen: list[tuple[list[Any], Any]] = []  # their arguments and results
        self.stopped: Hint | None = None
        self._lines_left = most_lines
        self._allow_eval = allow_eval
        self._place = ("", 0)

    def call(self, *arguments: Any) -> Any:
        with self._offline(), self._traced():
            result = self.function(*arguments)
        if self.stopped:  # a bare except swallowed it
            raise self.stopped
        return result

    def stop(self, hint: Hint) -> NoReturn:
        self.stopped = self.stopped or hint
        raise self.stopped

    def is_own(self, frame: FrameType) -> bool:
        """Whether this is the learner's code. Only an imported module has a __spec__."""
        return frame.f_globals is self.namespace or frame.f_globals.get("__spec__") is None

    def point_at(self, frame: FrameType, number: int) -> None:
        self._place = (frame.f_code.co_filename, number)

    @property
    def line(self) -> tuple[int, str]:
        """The number of the last line that ran, and its text if Python has kept the source."""
        return self._place[1], cut(linecache.getline(*self._place).strip())

    @contextlib.contextmanager
    def _offline(self) -> Iterator[None]:
        from unittest.mock import patch

        def refuse(text: str) -> Callable[..., NoReturn]:
            return lambda *_arguments, **_options: self.stop(Hint(text))

        no_model = _("This line uses a client of your own, and a check asks no model. Use only what you are given.")
        with (
            patch.object(openai.OpenAI, "request", refuse(no_model)),
            patch.object(builtins, "input", refuse(_("Nobody answers input() during a check. Decide in code."))),
            patch.object(time, "sleep", lambda _seconds: None),
            patch.multiple(open_meteo, current_weather=weather, forecast=weather),
            contextlib.redirect_stdout(self.printed),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            yield

    @contextlib.contextmanager
    def _traced(self) -> Iterator[None]:
        before, in_threads = sys.gettrace(), threading.gettrace()
        threading.settrace(self._enter)
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(before)
            threading.settrace(in_threads)

    def _enter(self, frame: FrameType, _event: str, _value: Any) -> Any:
        code = frame.f_code
        is_watched = code.co_name in self.watched
        if not (is_watched or self.is_own(frame)):
            return None
        if not is_watched:
            self.names.update(code.co_names)
            if "eval" in code.co_names and not self._allow_eval:
                self._place = ("", 0)
                self.stop(Hint(_("Your code uses eval, which would run whatever the model wrote. Use json.loads.")))
        arguments = list(frame.f_locals.values()) if is_watched else []
        position = -1

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal position
            if event == "line":
                if not self.stopped and not is_watched:
                    self.point_at(frame, frame.f_lineno)
                self._lines_left -= 1
                # Python stops tracing once this raises, so raise where a loop turns, outside any try in its body.
                if frame.f_lasti <= position and (self.stopped or self._lines_left < 0):
                    self.stop(Hint(_("Your function was stopped, since it ran on and on. Does every loop end?")))
                position = frame.f_lasti
            elif event == "return" and is_watched:
                self.seen.append((arguments, value))
            return follow

        return follow
