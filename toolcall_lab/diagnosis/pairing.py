"""Mistakes between messages: every call needs one result, with its id, directly after the call's message."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import quoted

APPEND_REPLY = "messages.append(response.choices[0].message)"
RESULT = '{{"role": "tool", "tool_call_id": {id}, "content": json.dumps(result)}}'
_MOVE = "messages.insert({target}, messages.pop({source}))"


@dataclass
class Turn:
    """A message as its author meant it. The role "unclear" marks one that is already reported as unreadable."""

    index: int
    role: str
    calls: dict[str, Any] = field(default_factory=dict)
    content: Any = None
    answers: str = ""
    sent_as: Any = "tool"
    reported: bool = False


@dataclass
class _Round:
    """A message, and the results that directly follow it."""

    opener: Turn
    waiting: dict[str, Any]
    strays: list[Turn] = field(default_factory=list)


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
            problems += _wrong_role(turn, turn.answers)
        else:
            current.strays.append(turn)
    problems += _repeated_replies(rounds)
    problems += _misplaced_results(rounds)
    for current, next_round in zip(rounds, [*rounds[1:], None], strict=True):
        problems += _stray_results(current)
        problems += _unanswered_calls(current, next_round)
    return problems


def _is_result_in_disguise(turn: Turn, following: Turn | None) -> bool:
    """Where a result is due, a message that holds JSON, or that stands among results, was meant as one."""
    holds_json = isinstance(turn.content, str) and turn.content.lstrip().startswith(("{", "["))
    return holds_json or (turn.role == "user" and following is not None and following.role == "tool")


def _wrong_role(result: Turn, call_id: str) -> list[Problem]:
    if result.sent_as == "tool":
        return []
    text = _('A result must have the role "tool", and this one has {role}.')
    return [problem(f"messages[{result.index}].role", text, RESULT, role=quoted(result.sent_as), id=_id(call_id))]


def _repeated_replies(rounds: list[_Round]) -> Iterator[Problem]:
    """An assistant message that stands twice, once with no results: a cell was run again."""
    for earlier, later in zip(rounds, rounds[1:], strict=False):
        calls = later.opener.calls
        if calls and calls == earlier.opener.calls:
            for copy in (earlier, later):
                if copy.waiting == calls and not copy.strays:
                    copy.waiting.clear()
                    text = _("The assistant message is here twice. Was its cell run twice? Remove one.")
                    where = f"messages[{copy.opener.index}]"
                    yield problem(where, text, "del {where}", where=where)
                    break


def _misplaced_results(rounds: list[_Round]) -> Iterator[Problem]:
    """A result with the right id in the wrong place. One move mends a whole round, so it is said once."""
    waiting_for = {call_id: current for current in rounds for call_id in current.waiting if call_id}
    misplaced: dict[int, list[tuple[int, int]]] = {}
    for current in rounds:
        strays, current.strays = current.strays, []
        for result in strays:
            if home := waiting_for.pop(result.answers, None):
                del home.waiting[result.answers]
                misplaced.setdefault(home.opener.index, []).append((result.index, current.opener.index))
            else:
                current.strays.append(result)
    for call, places in misplaced.items():
        (first, between), (last, _opener) = places[0], places[-1]
        if first < call:
            text = _("This result comes before its call, which is in messages[{call}]. The call goes first.")
            yield problem(f"messages[{first}].role", text, _MOVE, call=call, source=call, target=first)
        else:
            text = _("This message stands between the call in messages[{call}] and its result. Move it.")
            yield problem(f"messages[{between}].role", text, _MOVE, call=call, source=between, target=last)


def _stray_results(current: _Round) -> Iterator[Problem]:
    opener = current.opener
    if opener.role == "unclear" or not current.strays:
        return
    if not opener.calls:
        yield _no_call(opener, current.strays[0])
        return
    waiting = deque(current.waiting)
    for result in current.strays:
        meant = waiting.popleft() if waiting else None
        if meant is not None:
            del current.waiting[meant]
        if result.reported or meant == "":  # a call that lost its id is reported as that
            continue
        yield _extra_result(opener, result) if meant is None else _wrong_id(opener, result, meant)
        if meant is None and result.answers not in opener.calls:
            return  # the rest lack the same assistant message


def _no_call(opener: Turn, result: Turn) -> Problem:
    if opener.role == "assistant":
        text = _("The tool_calls were dropped from this message, so the result after it answers nothing.")
        return problem(f"messages[{opener.index}].tool_calls", text, APPEND_REPLY)
    text = _("This result answers no call: the assistant message with the tool_calls must come before it.")
    fix = "messages.insert({index}, response.choices[0].message)"
    return problem(f"messages[{result.index}].role", text, fix, index=result.index)


def _wrong_id(opener: Turn, result: Turn, meant: str) -> Problem:
    if result.sent_as != "tool":
        return _wrong_role(result, meant)[0]
    given = result.answers
    if not given:
        text = _("This result has no tool_call_id. It must carry the id of the call that it answers, as a string.")
    elif given in opener.calls:
        text = _("{given} is already answered, while another call has no result. Each result takes its own call's id.")
    elif given == opener.calls[meant]:
        text = _("{given} is the function's name. tool_call_id takes the id of the call.")
    elif given.startswith(("chatcmpl", "gen-")):
        text = _("{given} is the id of the response. tool_call_id takes the id of the call.")
    else:
        text = _("No call in messages[{call}] has the id {given}. Copy the id from the call.")
    where, fix = f"messages[{result.index}].tool_call_id", '"tool_call_id": call.id  # {meant}'
    return problem(where, text, fix, given=quoted(given), meant=quoted(meant), call=opener.index)


def _extra_result(opener: Turn, result: Turn) -> Problem:
    if result.answers in opener.calls:
        text = _("The call {id} already has a result. Was the cell run twice? Remove this copy.")
    else:
        text = _(
            "No call {id} is in messages[{call}], so this result is left over. Put its call before it, or remove it."
        )
    where, fix = f"messages[{result.index}].tool_call_id", "del messages[{index}]"
    return problem(where, text, fix, id=quoted(result.answers), call=opener.index, index=result.index)


def _unanswered_calls(current: _Round, following: _Round | None) -> Iterator[Problem]:
    ids = [call_id for call_id in current.waiting if call_id]
    after = following.opener if following else Turn(-1, "end")
    if not ids or after.role == "unclear" or (after.calls and after.calls == current.opener.calls):
        return
    if following is None:
        where, text = "messages", _("The call {ids} in messages[{call}] has no result. Every call needs one.")
    else:
        where = f"messages[{after.index}].role"
        text = _('The call {ids} in messages[{call}] needs its result here, in a message with the role "tool".')
    listed = ", ".join(map(quoted, ids[:3])) + (", ..." if len(ids) > 3 else "")
    yield problem(where, text, RESULT, ids=listed, id=_id(ids[0]), call=current.opener.index)


def _id(call_id: str) -> str:
    return quoted(call_id) if call_id else "call.id"
