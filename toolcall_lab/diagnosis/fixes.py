"""Every fix that is printed. A request does not show its author's variables, so a fix names only places in it."""

from collections.abc import Iterable
from typing import Any

from toolcall_lab.language import _
from toolcall_lab.wire import dump, printable


class Renumbering(str):
    """A fix that adds, removes or moves items of a list."""


def set_to(where: str, value: Any) -> str:
    return _("Set {where} to {value}.").format(where=where, value=_literal(value))


def make_text(where: str) -> str:
    return _("Make {where} a string.").format(where=where)


def reshape(where: str, shape: Any) -> str:
    text = _("Give {where} this shape, with your own values for the dots: {shape}")
    return text.format(where=where, shape=_literal(shape))


def choose(where: str, choices: Iterable[Any]) -> str:
    return _("Set {where} to one of these: {choices}.").format(where=where, choices=_literals(choices))


def list_some(where: str, names: Iterable[Any]) -> str:
    text = _("Make {where} a list of the arguments that must be given, out of these: {names}.")
    return text.format(where=where, names=_literals(names))


def remove(*places: str) -> str:
    text = _("Remove {places}.")
    return Renumbering(text.format(places=_and(places)))


def leave_out(key: str) -> str:
    return _("Remove {places}.").format(places=key)


def shorten(where: str, length: int) -> str:
    return _("Keep at most {length} items in {where}.").format(where=where, length=length)


def rename(where: str, key: str) -> str:
    return _("Rename {where} to {key}.").format(where=where, key=key)


def move_into(where: str, home: str) -> str:
    return _("Move {where} into {home}.").format(where=where, home=home)


def move_after(places: Iterable[str], anchor: str) -> str:
    text = _("Move {places} to directly after {anchor}.")
    return Renumbering(text.format(places=_and(places), anchor=anchor))


def spread(where: str) -> str:
    text = _("Put the items of {where} in its place, one by one.")
    return Renumbering(text.format(where=where))


def to_json(where: str) -> str:
    return _("Pass {where} through json.dumps, with ensure_ascii=False.").format(where=where)


def copy_id(key: str, call_id: str) -> str:
    return _("Take {key} from the call itself, where it is {id}.").format(key=key, id=_literal(call_id))


def new_id(call_id: str, length: int) -> str:
    text = _("Replace {id} with an id of at most {length} characters, in the call and in its result.")
    return text.format(id=_literal(call_id), length=length)


def add_results(anchor: str, ids: Iterable[str]) -> str:
    text = _("After {anchor}, add a tool message for {ids}.")
    return Renumbering(text.format(anchor=anchor, ids=_and(map(_literal, ids))))


def add_outputs(ids: Iterable[str]) -> str:
    return _("Add a function_call_output to input for {ids}.").format(ids=_and(map(_literal, ids)))


def insert_reply(where: str) -> str:
    text = _("Put the assistant message that made the call, as it came, directly before {where}.")
    return Renumbering(text.format(where=where))


def restore_reply(where: str) -> str:
    return _("Replace {where} with the reply's choices[0].message, as it came.").format(where=where)


def insert_output(where: str) -> str:
    text = _("Put the items of the output that made the call, as they came, directly before {where}.")
    return Renumbering(text.format(where=where))


def restore_output(where: str) -> str:
    text = _("Replace {where} with the items of the reply's output, as they came.")
    return Renumbering(text.format(where=where))


def restore_call(where: str) -> str:
    return _("Replace {where} with the reply's own function_call item, as it came.").format(where=where)


def use_tools() -> str:
    return _("Declare the functions in tools, ask again, and answer each of the reply's tool_calls.")


def _and(words: Iterable[str]) -> str:
    *others, last = words
    return _("{others} and {last}").format(others=", ".join(others), last=last) if others else last


def _literals(values: Iterable[Any]) -> str:
    return ", ".join(map(_literal, values))


def _literal(value: Any) -> str:
    """Python, with the double quotes that the lessons use. The values are shapes of ours, never deep."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{_literals(value)}]"
    return "..." if value is ... else repr(value) if isinstance(value, bool) else printable(dump(value))
