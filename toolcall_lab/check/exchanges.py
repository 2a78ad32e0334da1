"""Checks for the functions that send requests. They talk to a practice client, so any way of writing them works."""

from dataclasses import replace

from toolcall_lab.check.hints import require
from toolcall_lab.check.practice import MODEL, PracticeServer, Script
from toolcall_lab.check.samples import empty_calls, no_call
from toolcall_lab.check.verdict import Answer, exercise
from toolcall_lab.language import _


@exercise
def ask(answer: Answer) -> None:
    """ask(client, model, question) does both rounds, and returns the text of the answer."""
    for script in _one_round():
        _converse(answer, script)


@exercise
def loop(answer: Answer) -> None:
    """loop(client, model, question, max_rounds) returns the first reply with no calls, or None at the limit."""
    again = _("Here the model asks for more calls after it has read the first results.")
    last = _("Here the answer comes in the last request that the limit allows.")
    endless = _("Here the model asks for another call in every reply.")
    for script in _one_round():
        _converse(answer, script, max_rounds=4)
    _converse(answer, Script([["Paris"], ["Tokyo", "Biel/Bienne"], ["Paris"]], again), max_rounds=6)
    _converse(answer, Script([["Berlin"], ["London"]], last), max_rounds=3)
    invented = _("This call is to a tool that does not exist. run gives an error for it, and that is its result.")
    _converse(answer, Script([["Paris"]], invented, invents=True), max_rounds=4)
    for limit in (2, 1, 6):
        _converse(answer, Script([["Harbin"]] * (limit + 1), endless, content=_("Let me look.")), max_rounds=limit)


def _one_round() -> list[Script]:
    return [
        Script([["Paris"]]),
        Script([["Tokyo", "Berlin"]], _("This reply has more than one call.")),
        Script([], no_call()),
        Script([], empty_calls(), ends_with_empty_calls=True),
        Script([["北京", "Biel/Bienne", "New York", "北京"]], _("Here one city comes twice, and one is unknown.")),
        Script([["Cairo"]], _("This reply has both some text and a call."), content=_("Let me look.")),
        Script([["London"]], _('This reply has a call, though its finish_reason is "stop".'), finish_reason="stop"),
    ]


def _converse(answer: Answer, script: Script, **limit: int) -> None:
    needed = len(script.rounds) + 1
    allowed = limit.get("max_rounds", needed)
    run = answer.prepare()
    server = PracticeServer(script, run, most_requests=allowed, tools_every_time=bool(limit))
    expected = script.answer if needed <= allowed else None
    given = {"client": server.client, "model": MODEL, "question": script.question, **limit}
    got = answer.attempt(given, expected, script.about, run)
    require(server.requests, _("No request arrived. Use the client that your function is given."))
    require(
        server.requests == min(needed, allowed),
        _("The reply to request {number} asked for the tool, and no further request came with the results."),
        number=server.requests,
    )
    if expected is None:
        require(got is None, _("No reply brought an answer within the limit, so give back None."))
    else:
        if got is None and script.rounds and not script.content:  # an earlier reply's content is None too
            _converse(answer, replace(script, content=_("Let me look.")), **limit)
        require(
            got is None or got != script.content,
            _("That is the content of an earlier reply. Take the message out of the newest response."),
        )
        require(got is not None, _("The last reply held the answer, but your function gave back None."))
        require(got == expected, _("Give back the text of the last reply, which is its message's content."))
    answer.note = server.note or answer.note
