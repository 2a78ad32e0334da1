"""What every check shares: trying the answer on one input after another, and saying how it went.

A hint states only what was seen: a fact about the input, about what came back, or about the exception.
It names no variable but those that the learner's own code uses.
"""

import copy
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

import pydantic

from toolcall_lab.check.exceptions import described, explain
from toolcall_lab.check.hints import Hint, cut, require, require_finished, shown
from toolcall_lab.check.messages import require_keys
from toolcall_lab.check.reading import observations, parameters
from toolcall_lab.check.running import Run
from toolcall_lab.language import _
from toolcall_lab.wire import parse

_ONE_LINE = 100
_MOST_ROWS = 10
_MOST_LINES_IN_EXAMPLES = 3_000_000


class Answer:
    """What the learner handed in, and the evidence from the last time that it was tried."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.note = ""  # printed under the tick
        self.forget()

    def forget(self) -> None:
        self._run: Run | None = None
        self._about = ""
        self._evidence: list[tuple[str, list[str]]] = []

    def prepare(self, **options: Any) -> Run:
        require(callable(self.value), _("Give the check the function itself: its name, with no brackets after it."))
        return Run(self.value, **options)

    def attempt(
        self, given: dict[str, Any], expected: Any, about: str = "", run: Run | None = None, may_raise: bool = False
    ) -> Any:
        """Call the function with copies of the given arguments. about is a fact that sets this input apart."""
        self.forget()
        self._run, self._about = (run := run or self.prepare()), about
        inputs = [(_("Given:"), [row for name, value in given.items() for row in _rows(value, f"{name} = ")])]
        self._evidence = list(inputs)
        wanted = (_("Expected:"), _rows(expected))
        try:
            got = run.call({name: _copied(value) for name, value in given.items()})
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if run.stopped:
                raise run.stopped from None
            if may_raise:
                return None
            self._evidence.append(wanted)
            raise Hint(explain(error, run, shown(given) + shown(expected))) from None
        if inspect.iscoroutine(got):
            got.close()  # or Python warns that it was never awaited
        self._evidence = []  # an unfinished answer needs none
        require_finished(got)
        self._evidence = [*inputs, wanted, (_("Got:"), _rows(got))]
        if run.caught:  # a wide except can hide a typo
            self._evidence.append((_("Caught:"), [described(run.caught)]))
        return got

    def result(self, given: dict[str, Any], expected: Any, about: str = "", run: Run | None = None) -> Any:
        """An attempt that must give something back."""
        got = self.attempt(given, expected, about, run)
        if expected is not None:
            self.require_something(got)
        return got

    def require_something(self, got: Any) -> None:
        require(
            got is not None,
            _("Your function gave back None. Either it reached no return, or the value after return was None."),
        )

    def report(self, hint: str) -> str:
        lines, evidence = [hint], list(self._evidence)
        if self._run and evidence:
            number, source = self._run.line
            lines += [self._about, *(observations(self._run.function) if number else [])]
            if number:
                evidence.insert(0, (_("Line {number}:").format(number=number), [source]))
            if self._run.last_reply:
                evidence.insert(bool(number) + 1, (_("Last reply:"), [self._run.last_reply]))
        if self._run and (printed := self._run.printed.getvalue()):
            evidence.append((_("Printed:"), [cut(line) for line in printed.splitlines()[:_MOST_ROWS]]))
        for label, rows in evidence:
            if len(rows) == 1:
                lines.append(f"    {label} {rows[0]}" if rows[0] else f"    {label[:-1]}")
            elif rows:
                lines += [f"    {label}", *(f"        {row}" for row in rows)]
        return "\n".join(filter(None, lines))


def exercise(judge: Callable[[Answer], None]) -> Callable[[Any], None]:
    """A check that prints a tick if the judge returns, and else the Hint that it raised."""

    def check(answer: Any) -> None:
        _pronounce(judge, Answer(answer))

    check.__name__ = check.__qualname__ = judge.__name__
    check.__doc__ = judge.__doc__
    return check


def examples(function: Any, cases: Iterable[tuple[Any, Any]]) -> None:
    """The check for a lesson of your own. Each case is a tuple of arguments, and what the function must return."""

    def judge(answer: Answer) -> None:
        pairs = list(cases)
        require(
            pairs and all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs),
            _("check.examples needs a list of one or more pairs: (arguments, expected)."),
        )
        for arguments, expected in pairs:
            run = answer.prepare(most_lines=_MOST_LINES_IN_EXAMPLES, allow_eval=True)
            given = _named(function, arguments if isinstance(arguments, tuple) else (arguments,))
            require_same(answer.result(given, expected, run=run), expected)

    _pronounce(judge, Answer(function))


def require_same(got: Any, expected: Any) -> None:
    """Where the two differ in a plain way, the hint says how."""
    if _same(got, expected):
        return
    require(
        not (isinstance(got, str) and isinstance(expected, str | list | dict) and _same(parse(got), expected)),
        _("That is the right value, written as JSON text. Give back the value itself."),
    )
    for kind, hint in ((list, _("Give back a list.")), (dict, _("Give back a dict.")), (str, _("Give back a string."))):
        require(isinstance(got, kind) or not isinstance(expected, kind), hint)
    if isinstance(expected, dict):
        require_keys(got, expected)
    if isinstance(expected, list):
        require(sorted(map(repr, got)) != sorted(map(repr, expected)), _("The items are right, but not their order."))
    raise Hint(_("For this input, your function did not give back what was expected."))


def _pronounce(judge: Callable[[Answer], None], answer: Answer) -> None:
    try:
        require_finished(answer.value)
        judge(answer)
    except Hint as hint:
        print(_("✗ Not yet. {hint}").format(hint=answer.report(str(hint))))
    except Exception as error:  # an answer can be any object, with a repr or an == that fails
        unreadable = _("The check cannot read this answer ({error}).").format(error=type(error).__name__)
        print(_("✗ Not yet. {hint}").format(hint=answer.report(unreadable)))
    else:
        print("\n".join([_("✓ That is right."), answer.note]).rstrip())


def _same(got: Any, expected: Any) -> bool:
    """Equal, but for the last digits of a float."""
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(_same(got[key], expected[key]) for key in expected)
    if any(isinstance(got, kind) and isinstance(expected, kind) for kind in (list, tuple)):
        return len(got) == len(expected) and all(map(_same, got, expected))
    if {type(got), type(expected)} in ({float}, {float, int}):
        return math.isclose(got, expected, abs_tol=1e-12)
    return bool(got == expected)


def _copied(value: Any) -> Any:
    return copy.deepcopy(value) if isinstance(value, list | dict | set | pydantic.BaseModel) else value


def _rows(value: Any, label: str = "") -> list[str]:
    """One row, or one for each item of a long list."""
    if not isinstance(value, list) or len(value) < 2 or len(shown(value)) <= _ONE_LINE:
        return [label + shown(value)]
    items = [shown(item) for item in value[:_MOST_ROWS]] + ["..."] * (len(value) > _MOST_ROWS)
    return (f"{label}[" + f",\n{' ' * len(label)} ".join(items) + "]").split("\n")


def _named(function: Any, arguments: tuple[Any, ...]) -> dict[str, Any]:
    names = parameters(function)
    return {names[place] if place < len(names) else f"#{place + 1}": value for place, value in enumerate(arguments)}
