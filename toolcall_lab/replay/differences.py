"""Where two requests differ, found as the smallest edit that turns one into the other."""

import difflib
import json
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from toolcall_lab.replay.matching import Meant

ABSENT = object()
_ENOUGH = 100  # differences to rank by, and list items to line up, however long the request
_DEEPEST = 30
_EACH_EDIT = 0.15  # so that one edit is a likelier story than several small ones


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    sent: Any
    recorded: Any

    @property
    def place(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path).lstrip(".")


def differences(sent: Any, recorded: Any) -> list[Difference]:
    return list(islice(_walk((), sent, recorded), _ENOUGH))


def distance(found: list[Difference]) -> tuple[float, int]:
    """The deeper a difference lies, the smaller the edit: a property is less than a tool, and a tool than all."""
    depths = {}
    for path, sent, _recorded in found:
        # To rewrite a result is one edit, however many of its values change.
        edit = path[:3] if path[0] in ("messages", "input") else path
        depths[edit] = len(edit) + (sent is ABSENT and len(edit) == 1)  # leaving an option out is like one message
    return sum(_EACH_EDIT + 1 / depth**2 for depth in depths.values()), len(found)


def _walk(path: tuple[str | int, ...], sent: Any, recorded: Any) -> Iterator[Difference]:
    if len(path) < _DEEPEST and isinstance(sent, dict) and isinstance(recorded, dict):
        for name in {**sent, **recorded}:
            yield from _walk((*path, name), sent.get(name, ABSENT), recorded.get(name, ABSENT))
    elif len(path) < _DEEPEST and isinstance(sent, list) and isinstance(recorded, list):
        for index, ours, theirs in _lined_up(sent, recorded):
            yield from _walk((*path, index), ours, theirs)
    elif sent != recorded or isinstance(sent, bool) != isinstance(recorded, bool):
        yield Difference(path, sent, recorded)


def _lined_up(sent: list[Any], recorded: list[Any]) -> Iterator[tuple[int, Any, Any]]:
    """Pairs of items, such that one added at the front does not make all the others look changed."""
    runs = [(0, len(sent), 0, len(recorded))]
    if len(sent) != len(recorded) and max(len(sent), len(recorded)) <= _ENOUGH:
        matcher = difflib.SequenceMatcher(None, [*map(_kind, sent)], [*map(_kind, recorded)], autojunk=False)
        runs = [opcode[1:] for opcode in matcher.get_opcodes()]
    for start, end, old_start, old_end in runs:
        pairs = zip_longest(sent[start:end], recorded[old_start:old_end], fillvalue=ABSENT)
        yield from ((index, *pair) for index, pair in enumerate(pairs, start))


def _kind(item: Any) -> str:
    """Messages line up by their role or type, and anything else by all that it holds."""
    return str(item.get("role") or item.get("type")) if isinstance(item, Meant) else json.dumps(item, sort_keys=True)
