"""Finding the mistakes in a request before a server answers them with a cryptic 400, or with a 200."""

from typing import Any

from toolcall_lab.diagnosis.declarations import check_tools
from toolcall_lab.diagnosis.messages import check_messages
from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import as_dict, as_list, plain, quoted

__all__ = ["Problem", "diagnose", "diagnose_responses"]


def diagnose(request: Any) -> list[Problem]:
    """The mistakes in a Chat Completions request, by OpenAI's rules. An empty list means none was found."""
    request = plain(request)
    if not isinstance(request, dict):
        text = _("A request is a dict of the arguments to create(). If you have JSON text, json.loads it first.")
        return [problem("request", text, 'diagnose({{"messages": messages, "tools": tools}})')]
    return check_messages(request.get("messages")) + check_tools(request)


def diagnose_responses(request: Any) -> list[Problem]:
    """The same exchange's two usual mistakes in the Responses API: a nested tool, and a wrong call_id."""
    request = as_dict(request)
    problems = [
        problem(
            f"tools[{index}].name",
            _("The Responses API takes a flat tool, with no inner function dict."),
            '{{"type": "function", **tool["function"]}}',
        )
        for index, tool in enumerate(map(as_dict, as_list(request.get("tools"))))
        if "function" in tool
    ]
    if request.get("previous_response_id") or request.get("conversation"):
        return problems  # the server holds the calls
    call_ids = set()
    for index, item in enumerate(map(as_dict, as_list(request.get("input")))):
        if item.get("type") == "function_call":
            call_ids.add(quoted(item.get("call_id")))
        elif item.get("type") == "function_call_output" and quoted(item.get("call_id")) not in call_ids:
            text = _("No function_call before this output has the call_id {id}. Send the call, and copy its call_id.")
            fix = '"call_id": item.call_id'
            problems.append(problem(f"input[{index}].call_id", text, fix, id=quoted(item.get("call_id"))))
    return problems
