"""Finding the mistakes in a request before a server answers them with a cryptic 400, or with a 200."""

from collections.abc import Collection, Mapping
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.choice import check_choice
from toolcall_lab.diagnosis.declarations import check_tools
from toolcall_lab.diagnosis.items import check_input
from toolcall_lab.diagnosis.keys import check_keys, fields_of
from toolcall_lab.diagnosis.messages import check_messages
from toolcall_lab.diagnosis.problem import Problem, in_fixing_order, problem
from toolcall_lab.language import _
from toolcall_lab.wire import CHAT, RESPONSES, plain

__all__ = ["Problem", "diagnose"]

_OPTIONS = ("tools", "tool_choice", "parallel_tool_calls")
_ONLY_IN_RESPONSES = {"input", "previous_response_id", "conversation", "instructions"}


def diagnose(request: Any, endpoint: str | None = None) -> list[Problem]:
    """The mistakes in the arguments of a create() call, those that block first. An empty list means none was found.

    The endpoint is "chat/completions" or "responses". Without one, the request's own keys decide.
    """
    if not isinstance(plain(request), dict):
        text = _("A request is a dict of the arguments to create(). If you have JSON text, json.loads it first.")
        return [problem("request", text, fixes.reshape("request", {"messages": ...}))]
    given = fields_of(request)
    request = {key: _listed(value) for key, value in (given | fields_of(given.get("extra_body"))).items()}
    if endpoint is None:
        endpoint = RESPONSES if "messages" not in request and request.keys() & _ONLY_IN_RESPONSES else CHAT
    own, other = ("input", "messages") if endpoint == RESPONSES else ("messages", "input")
    if other in request and own not in request:
        text = _("Chat Completions takes the conversation as messages, and the Responses API as input.")
        return [problem(other, text, fixes.rename(other, own))]
    problems = check_input(request) if endpoint == RESPONSES else check_messages(request.get("messages"))
    problems += check_keys("", request, (own, *_OPTIONS))
    problems += check_tools(request, endpoint)
    problems += check_choice(request, endpoint)
    return in_fixing_order(problems)


def _listed(value: Any) -> Any:
    """The SDK takes any collection for a list, such as a deque or a dict's values."""
    return list(value) if isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping) else value
