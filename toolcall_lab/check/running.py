"""Running a learner's function so that it ends, asks no model and no weather service, and leaves evidence."""

import builtins
import contextlib
import dis
import functools
import inspect
import io
import linecache
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NoReturn

import openai

from toolcall_lab import open_meteo
from toolcall_lab.check.hints import Hint, cut
from toolcall_lab.check.samples import weather
from toolcall_lab.language import _

# Lines, not seconds, so that a slow laptop gets the same verdict.
MOST_LINES = 20_000
_FEW_LINES = 1000  # beyond these, calls inside libraries count too, since one line can be slow
_CALLS_IN_A_LINE = 50


class Run:
    """One call of the learner's function, followed line by line."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        most_lines: int = MOST_LINES,
        allow_eval: bool = False,
        by_name: bool = False,
    ) -> None:
        self.function = function
        self.namespace: dict[str, Any] = getattr(inspect.unwrap(function), "__globals__", {})
        self.arguments: dict[str, Any] = {}  # as the function left them
        self.printed = io.StringIO()
        self.names: set[str] = set()  # the globals and attributes that the learner's code mentions
        self.texts: set[str] = set()  # the strings that are written in it
        self.caught: BaseException | None = None  # the last exception that passed through it
        self.watched: set[str] = set()  # the functions whose calls are kept
        self.seen: list[tuple[list[Any], Any]] = []  # their arguments and results
        self.last_reply = ""
        self.stopped: Hint | None = None
        self._most_lines, self._lines, self._library_calls = most_lines, 0, 0
        self._allow_eval, self._by_name = allow_eval, by_name
        self._place = ("", 0)
        self._cell = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", None)
        self._namespaces = {id(self.namespace): self.namespace}
        self._recent: deque[tuple[int, int]] = deque(maxlen=200)
        self._is_over = False

    def call(self, arguments: dict[str, Any]) -> Any:
        self.arguments = arguments
        with self._offline(), self._traced():
            result = self.function(**arguments) if self._by_name else self.function(*arguments.values())
        if self.stopped:  # a bare except swallowed it
            raise self.stopped
        return result

    def stop(self, hint: Hint) -> NoReturn:
        self.stopped = self.stopped or hint
        raise self.stopped

    def is_own(self, frame: FrameType) -> bool:
        """Whether this is the learner's code: their function's, or code that it calls and no import brought in."""
        names, caller = frame.f_globals, frame.f_back
        is_called = caller and (id(caller.f_globals) in self._namespaces or caller.f_code is Run.call.__code__)
        if is_called and names.get("__spec__") is None:
            self._namespaces[id(names)] = names
        return id(names) in self._namespaces

    def point_at(self, frame: FrameType, number: int) -> None:
        """A line of another cell is passed over, since its number would mean nothing here."""
        if self._cell in (None, frame.f_code.co_filename):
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
        before = threading.gettrace()
        threading.settrace(self._enter)
        try:
            with tracing(self._enter):
                yield
        finally:
            self._is_over = True
            threading.settrace(before)

    def _enter(self, frame: FrameType, _event: str, _value: Any) -> Any:
        if self._is_over:  # a thread outlived the check
            return None
        if frame.f_code.co_name in self.watched:
            return self._watcher(list(frame.f_locals.values()))
        if not self.is_own(frame):
            self._library_calls += 1
            return None
        self.names.update(frame.f_code.co_names)
        self.texts.update(text for text in frame.f_code.co_consts if isinstance(text, str))
        if "eval" in frame.f_code.co_names and not self._allow_eval:
            self._place = ("", 0)
            self.stop(Hint(_("Your code uses eval, which would run whatever the model wrote. Use json.loads.")))
        frame.f_trace_opcodes = _jumps_to_itself(frame.f_code)
        return self._follower()

    def _watcher(self, arguments: list[Any]) -> Any:
        def watch(_frame: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                self.seen.append((arguments, value))
            return watch

        return watch

    def _follower(self) -> Any:
        age = self._lines  # an outer frame is older

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            if event == "exception" and not isinstance(value[1], StopIteration | GeneratorExit):
                self.caught = value[1]
            elif event == "return" and not self.stopped:  # the last line to start may have been a helper's
                self.point_at(frame, frame.f_lineno)
            elif event in ("line", "opcode"):
                self._lines += 1
                if not self.stopped:
                    self.point_at(frame, frame.f_lineno)
                if (self.stopped or self._has_run_on()) and self._is_loop_head((age, frame.f_lineno or 0)):
                    self.stop(Hint(_("Your function was stopped, since it ran on and on. Does every loop end?")))
            return follow

        return follow

    def _is_loop_head(self, place: tuple[int, int]) -> bool:
        """Python drops a tracer that raises, so there is one chance: at the top, outside any try in the loop."""
        self._recent.append(place)
        return len(self._recent) == self._recent.maxlen and place == min(self._recent)

    def _has_run_on(self) -> bool:
        return self._lines > _FEW_LINES and self._lines + self._library_calls / _CALLS_IN_A_LINE > self._most_lines


@contextlib.contextmanager
def tracing(tracer: Any) -> Iterator[None]:
    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(before)


@functools.lru_cache
def _jumps_to_itself(code: CodeType) -> bool:
    """As "while True: pass" does, for which Python reports no lines."""
    return any("JUMP" in step.opname and step.argval == step.offset for step in dis.get_instructions(code))
