"""Mistakes between messages: every call needs one result, with its id, directly after the call's message."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import Json, quoted


class Call(NamedTuple):
    name: str
    arguments: str


@dataclass
class Turn:
    """A message as its author meant it. The role "unclear" marks one that is already reported as unreadable."""

    index: int
    role: str
    calls: dict[str, Call] = field(default_factory=dict)
    content: Any = None
    answers: str = ""
    sent_as: Any = "tool"
    reported: bool = False


@dataclass
class _Round:
    """A message, and the results that directly follow it. Strays are those that answer none of its waiting calls."""

    opener: Turn
    waiting: dict[str, Call]
    results: list[Turn] = field(default_factory=list)
    strays: list[Turn] = field(default_factory=list)

    @property
    def end(self) -> str:
        return _at(self.results[-1] if self.results else self.opener)


def result_shape(call_id: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id or ..., "content": "..."}


def check_pairing(turns: list[Turn]) -> list[Problem]:
    problems: list[Problem] = []
    rounds = [_Round(Turn(-1, "start"), {})]
    answered = {turn.answers for turn in turns}
    never_answered = 0
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        current = rounds[-1]
        if len(current.strays) < never_answered and _is_result_in_disguise(turn, following):
            current.strays.append(replace(turn, sent_as=turn.role))
        elif turn.role != "tool":
            rounds.append(_Round(turn, dict(turn.calls)))
            never_answered = len(turn.calls.keys() - answered)
        elif turn.answers and turn.answers in current.waiting:
            del current.waiting[turn.answers]
            current.results.append(turn)
            problems += [_wrong_role(turn, turn.answers)] if turn.sent_as != "tool" else []
        else:
            current.strays.append(turn)
    alike = groupby(rounds, lambda each: each.opener.calls or each.opener.index)
    rounds = [_without_copies(list(copies), problems) for _calls, copies in alike]
    problems += _misplaced_results(rounds)
    for current, next_round in zip(rounds, [*rounds[1:], None], strict=True):
        problems += _stray_results(current)
        problems += _unanswered_calls(current, next_round)
    return problems


def _at(turn: Turn) -> str:
    return f"messages[{turn.index}]"


def _places(turns: Iterable[Turn]) -> list[str]:
    return [f"messages[{index}]" for index in sorted({turn.index for turn in turns})]


def _is_result_in_disguise(turn: Turn, following: Turn | None) -> bool:
    """Where a result is due, a message that holds JSON, or that stands among results, was meant as one."""
    holds_json = isinstance(turn.content, str) and turn.content.lstrip().startswith(("{", "["))
    return holds_json or (turn.role == "user" and following is not None and following.role == "tool")


def _wrong_role(result: Turn, call_id: str) -> Problem:
    text = _('A result must have the role "tool", and this one has {role}.')
    fix = fixes.reshape(_at(result), result_shape(call_id))
    return problem(f"{_at(result)}.role", text, fix, role=quoted(result.sent_as))


def _without_copies(copies: list[_Round], problems: list[Problem]) -> _Round:
    """Rounds in a row with the very same calls, as one round. One fix removes all that was appended again."""
    kept = next((copy for copy in copies if copy.results or copy.strays), copies[0])
    calls = kept.opener.calls
    broken = any(copy.waiting or copy.strays for copy in copies)
    again = [copy.opener for copy in copies if copy is not kept]
    for copy in copies:
        if copy is not kept:
            kept.strays += copy.strays
            for result in copy.results:
                (kept.results if kept.waiting.pop(result.answers, None) else again).append(result)
    if not kept.waiting:
        again += [result for result in kept.strays if result.answers in calls]
        kept.strays = [result for result in kept.strays if result.answers not in calls]
    if again:
        places = _places(again)
        if len(copies) == 1:
            param = f"{places[0]}.tool_call_id"
            text = _("The call {id} already has a result. Was the cell run twice?")
        elif len(again) < len(copies):
            param, text = places[0], _("The assistant message is here twice. It goes in once, before all its results.")
        else:
            param, text = places[0], _("The assistant message and its results are here twice. Was the cell run twice?")
        problems.append(problem(param, text, fixes.remove(*places), blocks=broken, id=quoted(again[0].answers)))
    return kept


def _misplaced_results(rounds: list[_Round]) -> Iterator[Problem]:
    """A result with the right id in the wrong place. One move mends a whole round, so it is said once."""
    waiting_for = {call_id: current for current in rounds for call_id in current.waiting if call_id}
    misplaced: dict[int, tuple[_Round, Turn, list[Turn]]] = {}
    for current in rounds:
        strays, current.strays = current.strays, []
        for result in strays:
            if home := waiting_for.pop(result.answers, None):
                del home.waiting[result.answers]
                misplaced.setdefault(home.opener.index, (home, current.opener, []))[2].append(result)
            else:
                current.strays.append(result)
    for call, (home, between, results) in misplaced.items():
        if results[0].index < call:
            culprit, text = results[0], _("This result comes before its call, which is in messages[{call}].")
        else:
            culprit, text = between, _("This message stands between the call in messages[{call}] and its result.")
        yield problem(f"{_at(culprit)}.role", text, fixes.move_after(_places(results), home.end), call=call)


def _stray_results(current: _Round) -> Iterator[Problem]:
    opener = current.opener
    if opener.role == "unclear" or not current.strays:
        return
    if not opener.calls:
        yield _no_call(opener, current.strays[0])
        return
    waiting = deque(current.waiting)
    extra = []
    for result in current.strays:
        if not waiting:
            extra += [] if result.reported else [result]
            continue
        meant = waiting.popleft()
        del current.waiting[meant]
        current.results.append(result)
        if meant and not result.reported:  # a call that lost its id is reported as that
            yield _wrong_id(opener, result, meant)
    if extra:
        text = _("Every call in messages[{call}] has its result, so this one is left over, or has lost its own call.")
        yield problem(f"{_at(extra[0])}.tool_call_id", text, fixes.remove(*_places(extra)), call=opener.index)


def _no_call(opener: Turn, result: Turn) -> Problem:
    if opener.role == "assistant":
        text = _("This message has no tool_calls, so the result after it answers nothing. Were they dropped?")
        return problem(f"{_at(opener)}.tool_calls", text, fixes.restore_reply(_at(opener)))
    text = _("This result answers no call: the assistant message with the tool_calls must come before it.")
    return problem(f"{_at(result)}.role", text, fixes.insert_reply(_at(result)))


def _wrong_id(opener: Turn, result: Turn, meant: str) -> Problem:
    if result.sent_as != "tool":
        return _wrong_role(result, meant)
    given = result.answers
    if not given:
        text = _("This result has no tool_call_id. It must carry the id of the call that it answers, as a string.")
    elif given in opener.calls:
        text = _("{given} is already answered, while another call has no result. Each result takes its own call's id.")
    elif given == opener.calls[meant].name:
        text = _("{given} is the function's name. tool_call_id takes the id of the call.")
    elif given.startswith(("chatcmpl", "gen-")) and not given.startswith("chatcmpl-tool-"):  # vLLM's calls
        text = _("{given} is the id of the response. tool_call_id takes the id of the call.")
    else:
        text = _("No call in messages[{call}] has the id {given}.")
    fix = fixes.copy_id("tool_call_id", meant)
    return problem(f"{_at(result)}.tool_call_id", text, fix, given=quoted(given), call=opener.index)


def _unanswered_calls(current: _Round, following: _Round | None) -> Iterator[Problem]:
    ids = [call_id for call_id in current.waiting if call_id]
    if not ids or following and following.opener.role == "unclear":
        return
    if following is None:
        where, text = "messages", _("A call in messages[{call}] has no result. Every call needs one.")
    else:
        where = f"{_at(following.opener)}.role"
        text = _('A call in messages[{call}] needs its result here, in a message with the role "tool".')
    yield problem(where, text, fixes.add_results(current.end, ids), call=current.opener.index)
