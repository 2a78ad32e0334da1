"""Mistakes in a Responses request's input, where each call and each result is an item of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.contents import (
    QUESTION,
    check_arguments,
    check_content,
    check_id,
    check_parts,
    check_result,
)
from toolcall_lab.diagnosis.declarations import check_name
from toolcall_lab.diagnosis.keys import fields_of, meant_by
from toolcall_lab.diagnosis.messages import list_in_list
from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import Json, plain, quoted

MAX_ID = 64

_CALL, _OUTPUT = "function_call", "function_call_output"
_CALL_SHAPE = {"type": _CALL, "call_id": ..., "name": ..., "arguments": ...}
_ROLES = ("system", "developer", "user", "assistant")


def check_input(request: Json) -> list[Problem]:
    items = request.get("input")
    if isinstance(items, str | None):
        return []
    if not isinstance(items, list):
        return [problem("input", _("input must be a string, or a list of items."), fixes.reshape("input", [...]))]
    problems: list[Problem] = []
    can_be_paired = True
    for index, item in enumerate(map(plain, items)):
        found = list(_check_item(f"input[{index}]", item))
        problems += found
        if any(each.blocks for each in found) and not _is_call_or_output(fields_of(item)):
            can_be_paired = False  # pairing would only report the consequences
    server_holds_calls = bool(request.get("previous_response_id") or request.get("conversation"))
    if can_be_paired:
        problems += _check_pairing([fields_of(item) for item in items], server_holds_calls)
    return problems


def _is_call_or_output(item: Json) -> bool:
    return item.get("type") in (_CALL, _OUTPUT) and isinstance(item.get("call_id"), str) and item["call_id"] != ""


def _output_shape(call_id: Any) -> Json:
    return {"type": _OUTPUT, "call_id": call_id if isinstance(call_id, str) else ..., "output": "..."}


def _check_item(where: str, value: Any) -> Iterator[Problem]:
    item = fields_of(value)
    kind, role, restore = item.get("type"), item.get("role"), fixes.restore_output(where)
    is_output = kind == _OUTPUT or kind is None and "call_id" in item and "arguments" not in item
    if isinstance(value, list):
        yield list_in_list(where)
    elif role in ("tool", "function") or "tool_call_id" in item:
        text = _("This is Chat Completions' form of a result. The Responses API takes a function_call_output.")
        shape = _output_shape(item.get("tool_call_id", item.get("call_id")))
        yield problem(f"{where}.role" if role else where, text, fixes.reshape(where, shape))
    elif item.get("tool_calls"):
        text = _("The Responses API has no tool_calls. Each call goes back as an item of its own.")
        yield problem(f"{where}.tool_calls", text, restore)
    elif kind is None and isinstance(plain(item.get("output")), list) and "call_id" not in item:
        yield problem(where, _("This is the whole response. Only the items of its output go back."), restore)
    elif kind == _CALL:
        yield from _check_call(where, item)
    elif is_output or "output" in item and isinstance(kind, str) and meant_by(kind[:64], (_OUTPUT,)):
        yield from _check_output(where, item)
    elif role is not None and kind in (None, "message"):
        if role not in _ROLES:
            yield problem(
                f"{where}.role", _("There is no role {role}."), fixes.choose(f"{where}.role", _ROLES), role=quoted(role)
            )
        if item.get("content") != []:
            yield from check_content(where, item)
        yield from check_parts(where, item.get("content"), _CALL_SHAPE, _output_shape(None))
    elif kind is None and not _is_reference(item):
        text = _("An item is a dict with a role or a type, and {value} has neither.")
        yield problem(
            where, text, restore if "arguments" in item else fixes.reshape(where, QUESTION), value=quoted(value)
        )


def _is_reference(item: Json) -> bool:
    return (
        item.get("type") == "item_reference" or "id" in item and item.keys() <= {"id", "type"} and not item.get("type")
    )


def _check_call(where: str, call: Json) -> Iterator[Problem]:
    restore = fixes.restore_call(where)
    for key in ("call_id", "name"):
        if not isinstance(call.get(key), str) or not call[key]:
            yield problem(f"{where}.{key}", _("This call has lost its {name}."), restore, name=key)
            return
    yield from check_id(f"{where}.call_id", call["call_id"], MAX_ID)
    yield from check_name(f"{where}.name", call["name"])
    yield from check_arguments(f"{where}.arguments", call.get("arguments"), restore)


def _check_output(where: str, item: Json) -> Iterator[Problem]:
    if item.get("type") != _OUTPUT:
        text = _('A result has the type "function_call_output".')
        yield problem(f"{where}.type", text, fixes.set_to(f"{where}.type", _OUTPUT))
    yield from check_result(where, item, "output")


@dataclass
class _Ledger:
    """The calls by call_id, and the places of the items that do not pair up."""

    calls: dict[str, Json] = field(default_factory=dict)
    waiting: dict[str, int] = field(default_factory=dict)
    strays: list[int] = field(default_factory=list)
    again: list[int] = field(default_factory=list)


def _read(items: list[Json], server_holds_calls: bool) -> _Ledger:
    ledger = _Ledger()
    seen: set[tuple[str, str]] = set()
    answered: set[str] = set()
    for index, item in enumerate(items):
        kind, call_id = item.get("type"), item.get("call_id")
        call_id = call_id if isinstance(call_id, str) else ""
        identity = quoted(kind), item["id"] if isinstance(item.get("id"), str) else ""
        if _is_reference(item):
            server_holds_calls = True
        elif kind == _CALL and _call_of(ledger.calls.get(call_id)) != _call_of(item):
            ledger.calls[call_id], ledger.waiting[call_id] = item, index
            answered.discard(call_id)
        elif kind == _CALL or (call_id in answered and not ledger.waiting if kind == _OUTPUT else identity in seen):
            ledger.again.append(index)
        elif kind == _OUTPUT and (call_id in ledger.waiting or server_holds_calls and call_id):
            ledger.waiting.pop(call_id, None)
            answered.add(call_id)
        elif kind == _OUTPUT:
            ledger.strays.append(index)
        if identity[1]:
            seen.add(identity)
    return ledger


def _call_of(item: Json | None) -> list[str] | None:
    return (
        None if item is None else [text for text in (item.get("name"), item.get("arguments")) if isinstance(text, str)]
    )


def _check_pairing(items: list[Json], server_holds_calls: bool) -> Iterator[Problem]:
    ledger = _read(items, server_holds_calls)
    if places := [f"input[{index}]" for index in ledger.again]:
        kinds = [items[index].get("type") for index in ledger.again]
        # A server that numbers its calls afresh in each reply can really make the same call again.
        broken = kinds.count(_CALL) != kinds.count(_OUTPUT) or any("id" in items[index] for index in ledger.again)
        yield problem(
            places[0], _("This item is here twice. Was the cell run twice?"), fixes.remove(*places), blocks=broken
        )
    unexplained = []
    for index in ledger.strays:
        given = items[index].get("call_id")
        if isinstance(given, str) and given in ledger.waiting:
            text = _("This output comes before its call.")
            fix = fixes.move_after([f"input[{index}]"], f"input[{ledger.waiting.pop(given)}]")
            yield problem(f"input[{index}].call_id", text, fix)
        else:
            unexplained.append(index)
    by_item_id = {quoted(ledger.calls[call_id].get("id", ...)): call_id for call_id in ledger.waiting}
    in_order = (call_id for call_id in list(ledger.waiting) if call_id in ledger.waiting)
    for index in unexplained:
        where, given = f"input[{index}]", quoted(items[index].get("call_id"))
        text = _("No function_call before this output has the call_id {id}.")
        if by_item_id.get(given) in ledger.waiting:
            meant, text = by_item_id[given], _("{id} is the id of the item. call_id takes the item's call_id.")
        elif not (meant := next(in_order, "")):
            yield problem(f"{where}.call_id", text, fixes.insert_output(where), id=given)
            return
        elif items[index].get("call_id") is None or given.strip('"') in ledger.calls:
            text = _("Each output needs the call_id of its own call.")
        del ledger.waiting[meant]
        yield problem(f"{where}.call_id", text, fixes.copy_id("call_id", meant), id=given)
    # A reference may stand for an output, and an async call is answered later.
    referred_to = max((index for index, item in enumerate(items) if _is_reference(item)), default=-1)
    ids = [call_id for call_id, at in ledger.waiting.items() if at > referred_to and not items[at].get("async")]
    if ids:
        text = _("The call in input[{call}] has no output. Every call needs one.")
        yield problem("input", text, fixes.add_outputs(ids), call=ledger.waiting[ids[0]])
