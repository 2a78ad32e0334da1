"""Joining a stream's fragments, and telling where one call ends and the next begins."""

from dataclasses import dataclass, field
from typing import Any

from toolcall_lab.language import _
from toolcall_lab.wire import NOT_JSON, Json, dump, function_of, parse

# Providers repeat these on every fragment. Any other text continues from one fragment to the next.
_LABELS = {"role", "id", "type", "name", "format", "channel", "thought_signature"}


class _Text(list[str]):
    """Fragments wait in a list, since adding to a string again and again takes quadratic time."""


def merge(into: Json, fragment: Json) -> None:
    for name, value in fragment.items():
        held = into.get(name)
        if value is None:
            continue
        if name in _LABELS:
            if value and not held:
                into[name] = value
        elif isinstance(value, str):
            into[name] = held = held if isinstance(held, _Text) else _Text()
            held += [value] if value else []
        elif isinstance(value, dict):
            into[name] = held = held if isinstance(held, dict) else {}
            merge(held, value)
        elif isinstance(value, list):
            into[name] = held = held if type(held) is list else []
            held += value
        else:
            into[name] = value


def joined(fields: Json) -> Json:
    return {
        name: "".join(value) if isinstance(value, _Text) else joined(value) if isinstance(value, dict) else value
        for name, value in fields.items()
    }


@dataclass
class _Call:
    fields: Json = field(default_factory=dict)
    name: str = ""
    named_again: bool = False

    def ends_before(self, call_id: Any, name: str, arguments: str) -> bool:
        """Whether a fragment with this call's index really opens the next call, as some servers send it."""
        if name and self.name and call_id and self.fields.get("id") and call_id != self.fields["id"]:
            return True
        another_name = name and self.name and name != self.name
        opens_arguments = (name or self.named_again) and arguments.lstrip().startswith("{")
        so_far = function_of(self.fields).get("arguments") or [""]
        return bool(
            (another_name or opens_arguments)
            and so_far[-1].rstrip().endswith("}")
            and parse("".join(so_far)) is not NOT_JSON
        )

    def add_to_name(self, name: str) -> None:
        """A name comes whole, perhaps again and again, or in pieces, or longer each time."""
        self.name = name if name.startswith(self.name) else self.name + name


class Calls:
    def __init__(self) -> None:
        self._found: list[_Call] = []
        self._by_index: dict[str, _Call] = {}
        self._by_index_and_id: dict[tuple[str, str], _Call] = {}

    def add(self, fragment: Json) -> bool:
        """Take a fragment, and say whether it had any of a call's name or arguments."""
        function = dict(function_of(fragment))
        if not isinstance(function.get("arguments"), str | None):
            function["arguments"] = dump(function["arguments"])
        index, call_id = str(fragment.get("index")), fragment.get("id")
        name, arguments = str(function.pop("name", None) or ""), function.get("arguments") or ""

        found = self._found
        call = self._by_index_and_id.get((index, str(call_id))) if call_id else None
        call = call or self._by_index.get(index)
        if call is None and found and not name and (not call_id or call_id == found[-1].fields.get("id")):
            call = found[-1]
        if call is None or call.ends_before(call_id, name, arguments):
            call = _Call(name=call.name if call and not name else "")
            found.append(call)
        else:
            call.named_again = not arguments and (bool(name) or call.named_again)
        call.add_to_name(name)
        self._by_index[index] = self._by_index_and_id[index, str(call_id)] = call
        merge(call.fields, {**fragment, "index": None, "function": function})
        return bool(name or arguments)

    def made(self, notes: list[str]) -> list[Json]:
        """The calls that the model made: without blank fragments, and without a server's echoes of a call."""
        calls: list[Json] = []
        by_id: dict[tuple[str, str], dict[str, Json]] = {}
        for found in self._found:
            call = {"type": "function", **joined(found.fields)}
            name, arguments = found.name, _spelling(call["function"].get("arguments", ""))
            if call["type"] == "function" and not name and arguments == "{}":
                continue
            call["function"] = {"name": name, **call["function"]}
            versions = by_id.setdefault((str(call["id"]), name), {}) if call.get("id") else {}
            # Empty arguments only hold the place of the real ones.
            copy = versions.get(arguments) or versions.pop("{}", None)
            if copy or versions and arguments == "{}":
                notes.append(_("kept one copy of a call that came twice with the same id"))
            else:
                calls.append(versions.setdefault(arguments, call))
            if copy:
                versions[arguments] = copy
                copy.update(call)
        return calls


def _spelling(arguments: str) -> str:
    """The same text for the same arguments, however they are spaced."""
    value = parse(arguments.strip() or "{}")
    return dump(value) if isinstance(value, dict) else arguments
