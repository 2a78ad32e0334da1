"""Mistakes in tool_choice."""

from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.declarations import name_of, shaped
from toolcall_lab.diagnosis.keys import fields_of, meant_by
from toolcall_lab.diagnosis.problem import Problem, advice, problem
from toolcall_lab.language import _
from toolcall_lab.wire import CHAT, Json, as_list, plain, quoted

_MODES = ("auto", "none", "required")
_PARAM = "tool_choice"


def check_choice(request: Json, endpoint: str) -> Iterator[Problem]:
    choice, tools = plain(request.get(_PARAM)), request.get("tools")
    if not tools and endpoint == CHAT:
        for key in (_PARAM, "parallel_tool_calls"):
            if request.get(key) is not None:
                text = _("OpenAI allows {key} only together with tools. If you meant to send tools, add them.")
                yield advice(key, text, fixes.leave_out(key), key=key)
    elif choice is not None:
        after_results = _ends_in_a_result(request.get("messages" if endpoint == CHAT else "input"))
        if found := _malformed(choice, as_list(tools), endpoint):
            yield found
        if after_results and _forces_a_call(choice):
            text = _("tool_choice still forces a call after the results. While it does, the model can never answer.")
            yield advice(_PARAM, text, fixes.set_to(_PARAM, "auto"))


def _malformed(choice: Any, tools: list[Any], endpoint: str) -> Problem | None:
    names = [name for name in map(name_of, tools) if name]
    fields = fields_of(choice)
    kind = fields.get("type")
    if choice in _MODES:
        return None
    if choice in names or isinstance(choice, dict) and kind in (None, "function", "tool"):
        return _badly_forced(choice, names, endpoint, knows_all_names=len(names) == len(tools))
    if isinstance(choice, dict) and kind not in (*_MODES, "any"):
        return None  # a built-in tool, or allowed_tools
    word = kind or choice
    meant = "required" if word == "any" else meant_by(word[:64], _MODES) if isinstance(word, str) else None
    text = _('OpenAI takes "auto", "none", "required" or one named tool here, and this is {value}.')
    fix = fixes.set_to(_PARAM, meant) if meant else fixes.choose(_PARAM, _MODES)
    return problem(_PARAM, text, fix, blocks=choice != "any", value=quoted(choice))  # Mistral's word


def _badly_forced(choice: Any, names: list[str], endpoint: str, knows_all_names: bool) -> Problem | None:
    fields = fields_of(choice)
    name = choice if isinstance(choice, str) else name_of(choice) or fields.get("function")
    if not isinstance(name, str) or names and knows_all_names and name not in names:
        forms = [shaped(endpoint, {"name": known}) for known in names[:5]]
        return problem(
            _PARAM, _("To force a tool, name one of the tools that you sent."), fixes.choose(_PARAM, forms or _MODES)
        )
    in_place = (fields_of(fields.get("function")) if endpoint == CHAT else fields).get("name") == name
    if in_place and fields.get("type") == "function":
        return None
    only_lacks_type = in_place and "type" not in fields and endpoint == CHAT  # which Mistral takes
    text = _("To force a tool, this API takes a dict with the type and the name, in one exact form.")
    return problem(_PARAM, text, fixes.set_to(_PARAM, shaped(endpoint, {"name": name})), blocks=not only_lacks_type)


def _forces_a_call(choice: Any) -> bool:
    fields = fields_of(choice)
    mode = fields_of(fields.get("allowed_tools", fields)).get("mode")
    return choice in ("required", "any") or mode == "required" or name_of(choice) is not None


def _ends_in_a_result(conversation: Any) -> bool:
    last = fields_of(next(reversed(as_list(conversation)), None))
    return last.get("role") == "tool" or last.get("type") == "function_call_output"
