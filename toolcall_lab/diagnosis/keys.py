"""Keys that a server passes over in silence: misspelt, misplaced, or from another vendor's API."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from openai import NotGiven, Omit

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.problem import Problem, advice
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, clip, quoted

# What other APIs, and habit, call the same thing.
_ALIASES = {
    "parameters": ("inputschema", "schema", "argsschema", "jsonschema", "params", "args", "arguments", "input"),
    "arguments": ("args", "input", "parameters"),
    "description": ("desc",),
    "properties": ("props", "fields"),
    "enum": ("choices", "options"),
    "content": ("output", "result", "response", "text", "message"),
    "output": ("content", "result", "response"),
}


def fields_of(value: Any) -> Json:
    """A dict as the SDK sends it: without the keys that are set to omit."""
    return {key: inner for key, inner in as_dict(value).items() if not isinstance(inner, Omit | NotGiven)}


def check_keys(
    where: str, fields: Json, known: tuple[str, ...], homes: Mapping[str, str] | None = None
) -> Iterator[Problem]:
    """Homes gives the place of each key that belongs nearby. A key that resembles nothing is taken for a vendor's."""
    for key, value in fields.items():
        if key in known or value is None:
            continue
        place = f"{where}.{clip(str(key))}".lstrip(".")
        if homes and key in homes:
            text = _("{key} is not read here, so it has no effect.")
            yield advice(place, text, fixes.move_into(place, homes[key]), key=quoted(key))
        elif (meant := meant_by(str(key)[:64], known)) and meant not in fields:
            text = _("This API has no key {key} here, so it has no effect. Its word is {meant}.")
            yield advice(place, text, fixes.rename(place, meant), key=quoted(key), meant=quoted(meant))


@lru_cache(1024)
def meant_by(word: str, known: tuple[str, ...]) -> str | None:
    """The known word that this one is a slip for, or another name for."""
    letters, by_letters = _letters(word), {_letters(name): name for name in known}
    for name in known:
        if letters in _ALIASES.get(name, ()):
            return name
    shuffled = [name for name in by_letters if sorted(name) == sorted(letters)]
    close = shuffled or difflib.get_close_matches(letters, by_letters, 1, 0.8)
    return by_letters[close[0]] if close else None


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))


def homes_at(where: str, keys: Collection[str]) -> dict[str, str]:
    return dict.fromkeys(keys, where)
