"""The explanation for a request that was never recorded."""

import difflib
import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any

from toolcall_lab.language import _, is_chinese
from toolcall_lab.replay.matching import meaning, question_of
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings import IN_BROWSER
from toolcall_lab.wire import Json, clip, dump

_ABSENT = object()
_COMPARED = 100  # differences enough to rank by, however long the request

Difference = tuple[str, Any, Any]


def explain_miss(endpoint: str, request: Json, recordings: Recordings) -> str:
    lines = [_("No reply was recorded for this request, and replay never makes one up.")]
    if recordings.questions:
        sent = {"endpoint": endpoint, **meaning(request)}
        comparisons = (
            list(islice(_differences("", sent, {"endpoint": old.endpoint, **meaning(old.request)}), _COMPARED))
            for old in recordings.about(_most_alike(question_of(request), recordings.questions))
        )
        lines += _describe(min(comparisons, key=_distance))
    lines += _what_can_be_asked(recordings.questions)
    if IN_BROWSER:
        lines.append(_("To ask anything you like, install the course and go live."))
    else:
        lines.append(_("To ask anything you like, copy .env.example to .env and set TOOLCALL_MODE=live."))
    return "\n".join(lines)


def _what_can_be_asked(known: list[str]) -> list[str]:
    template = _("What is the weather in {city} today?")
    before, after = template.split("{city}")
    fitting = (question for question in known if question.startswith(before) and question.endswith(after))
    cities = _(", ").join(sorted(question.removeprefix(before).removesuffix(after) for question in fitting))
    line = _('Besides the lessons\' own questions, you can ask "{question}" for: {cities}')
    return [line.format(question=template.format(city="..."), cities=clip(cities, 300))] if cities else []


def _most_alike(question: str, known: list[str]) -> str:
    start = question[:200].casefold()
    letters = set(start)

    def overlap(other: str) -> tuple[bool, bool, float]:
        theirs = set(other.casefold())
        shared = len(letters & theirs) / (len(letters | theirs) or 1)
        return other == question, is_chinese(other) == is_chinese(start), shared

    def likeness(other: str) -> tuple[bool, float]:
        return other == question, difflib.SequenceMatcher(None, start, other[:200].casefold()).ratio()

    return max(heapq.nlargest(12, known, key=overlap), key=likeness)


def _differences(path: str, sent: Any, recorded: Any) -> Iterator[Difference]:
    if isinstance(sent, dict) and isinstance(recorded, dict):
        for name in {**sent, **recorded}:
            inner = f"{path}.{name}".lstrip(".")
            yield from _differences(inner, sent.get(name, _ABSENT), recorded.get(name, _ABSENT))
    elif isinstance(sent, list) and isinstance(recorded, list):
        for index in range(max(len(sent), len(recorded))):
            ours, theirs = (items[index] if index < len(items) else _ABSENT for items in (sent, recorded))
            yield from _differences(f"{path}[{index}]", ours, theirs)
    elif sent != recorded or isinstance(sent, bool) != isinstance(recorded, bool):
        yield path, sent, recorded


def _distance(differences: list[Difference]) -> int:
    """A whole message or tool list that one side lacks is further off than a few changed values."""
    return sum(
        5 if _ABSENT in pair and any(isinstance(side, dict | list) for side in pair) else 1
        for _path, *pair in differences
    )


def _describe(differences: list[Difference]) -> list[str]:
    lines = [_("It differs from the nearest recording here:")]
    for path, sent, recorded in differences[:2]:
        lines += [
            f"  {clip(path)}",
            _("    you sent: {value}").format(value=_brief(sent)),
            _("    recorded: {value}").format(value=_brief(recorded)),
        ]
        if path.endswith(".content") and isinstance(sent, str) and isinstance(recorded, dict):
            lines.append(_("    The recording holds JSON there. Write the result with json.dumps(result), once."))
    if len(differences) > 2:
        lines.append(_("  and in other places"))
    return lines


def _brief(value: Any) -> str:
    return _("(nothing)") if value is _ABSENT else clip(dump(value), 100)
